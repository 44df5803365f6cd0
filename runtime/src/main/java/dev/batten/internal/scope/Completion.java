package dev.batten.internal.scope;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A result that is set once, and the listeners that wait for it. The result can be read by any
 * thread; everything else is guarded by the lock of the scope that the completion belongs to.
 */
public class Completion {
  /** The result that stands for an absent key or a task's null. */
  public static final Object NO_VALUE = new Object();

  private static final AtomicReferenceFieldUpdater<Completion, Object> RESULT =
      AtomicReferenceFieldUpdater.newUpdater(Completion.class, Object.class, "result");

  /** A parked thread or a callback. */
  public interface Listener {
    /** Called under the scope's lock, after the result has been set. */
    void onCompleted();
  }

  /** One listener's wait for one completion. */
  public static final class Registration {
    private @Nullable Listener listener;
    private @Nullable Registration next;

    private Registration(Listener listener) {
      this.listener = listener;
    }

    /** Ends the wait. Returns false if it had already ended. */
    public boolean cancel() {
      boolean wasActive = listener != null;
      listener = null;
      return wasActive;
    }
  }

  /** Null, then a value, {@link #NO_VALUE} or a {@link Failure}. */
  private volatile @Nullable Object result;

  /** The newest node of a circular list, so its successor is the oldest. */
  private @Nullable Registration tail;

  /** Creates a completion with no result. */
  public Completion() {}

  public final @Nullable Object getResult() {
    return result;
  }

  public final boolean isComplete() {
    return result != null;
  }

  /** Returns whether only a flush can lead to the result. */
  protected boolean isKeyLoad() {
    return false;
  }

  public final Registration addListener(Listener listener) {
    var registration = new Registration(listener);
    if (tail == null) {
      registration.next = registration;
    } else {
      registration.next = tail.next;
      tail.next = registration;
    }
    tail = registration;
    return registration;
  }

  /** Visits the listeners that are still waiting, oldest first. */
  public final void forEachListener(Consumer<Listener> visitor) {
    for (Registration node = tail; node != null; ) {
      node = requireNonNull(node.next);
      if (node.listener != null) {
        visitor.accept(node.listener);
      }
      if (node == tail) {
        return;
      }
    }
  }

  /** Sets the result and notifies the listeners. */
  public final void complete(Object value) {
    RESULT.lazySet(this, value);
    if (tail != null) {
      forEachListener(Listener::onCompleted);
      tail = null;
    }
  }
}
