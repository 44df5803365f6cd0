package dev.batten.internal.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.context.ContextBridges;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A thread's position in the tree of threads that a scope's participants create.
 *
 * <p>The JDK reports a new thread only through {@link InheritableThreadLocal#childValue}, which
 * also runs for pool threads and for threads that never start. Those keep their value for life, so
 * a thread holds its node through a JDK object, which is cleared when the root leaves the scope.
 */
final class ThreadTreeNode {
  /** The scope's count of created threads. It also identifies the scope. */
  private final AtomicLong createdThreadCount;

  /** The value of that count at this thread's creation; zero for a root. */
  private final long sequenceNumber;

  private final @Nullable ThreadTreeNode parent;
  private final ThreadTreeNode root;

  /** The bridges, with the identity of the creating thread. Null for a root. */
  private final @Nullable ContextBridges bridges;

  /** In a root: the descendants' references to their nodes. Null once it has left the scope. */
  @GuardedBy("this")
  private @Nullable Set<AtomicReference<@Nullable Object>> references;

  /** In a root: the descendants that have not registered with the scope. */
  @GuardedBy("this")
  private int unregisteredCount;

  /** The registered descendants. Guarded by the scope's lock. */
  private int liveDescendantCount;

  /** Creates a root: the node of a thread that the runtime registers itself. */
  ThreadTreeNode(AtomicLong createdThreadCount, @Nullable ThreadTreeNode parent) {
    this.createdThreadCount = createdThreadCount;
    this.sequenceNumber = 0;
    this.parent = parent;
    this.root = this;
    this.bridges = null;
    this.references = Collections.newSetFromMap(new WeakHashMap<>());
  }

  private ThreadTreeNode(ThreadTreeNode parent, ContextBridges bridges) {
    this.createdThreadCount = parent.createdThreadCount;
    this.sequenceNumber = createdThreadCount.incrementAndGet();
    this.parent = parent;
    this.root = parent.root;
    this.bridges = bridges;
  }

  /**
   * Counts a thread that the current thread is creating.
   *
   * @return a reference to its node, or null if the root has left the scope
   */
  @Nullable Object newChild(ContextBridges creatorBridges) {
    ContextBridges childBridges = creatorBridges.inherit(); // Runs user code, so not under a lock.
    synchronized (root) {
      if (root.references == null) {
        return null;
      }
      var reference = new AtomicReference<@Nullable Object>(new ThreadTreeNode(this, childBridges));
      root.references.add(reference);
      root.unregisteredCount++;
      return reference;
    }
  }

  static @Nullable ThreadTreeNode fromReference(@Nullable Object reference) {
    return reference instanceof AtomicReference<?> holder ? (ThreadTreeNode) holder.get() : null;
  }

  @Nullable ContextBridges getBridges() {
    return bridges;
  }

  boolean isCountedBy(AtomicLong counter) {
    return createdThreadCount == counter;
  }

  long getSequenceNumber() {
    return sequenceNumber;
  }

  boolean hasLiveDescendants() {
    return liveDescendantCount > 0;
  }

  /** Changes the number of live descendants of this node and of its ancestors. */
  void addLiveDescendants(int delta) {
    for (ThreadTreeNode node = this; node != null; node = node.parent) {
      node.liveDescendantCount += delta;
    }
  }

  /** Records the thread's registration. Returns how many created threads that resolves. */
  int onRegistered() {
    if (parent != null) {
      parent.addLiveDescendants(1);
    }
    synchronized (root) {
      if (root == this || root.references == null) {
        return 0;
      }
      root.unregisteredCount--;
      return 1;
    }
  }

  /** Records the thread's removal. Returns how many created threads can now never register. */
  int onDeregistered() {
    if (parent != null) {
      parent.addLiveDescendants(-1);
    }
    synchronized (this) {
      if (references == null) {
        return 0;
      }
      for (AtomicReference<@Nullable Object> reference : references) {
        reference.set(null);
      }
      references = null;
      return unregisteredCount;
    }
  }
}
