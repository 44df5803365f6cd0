package dev.batten.internal.context;

import dev.batten.internal.util.Exceptions;
import dev.batten.spi.ContextBridge;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An immutable set of context bridges, by role.
 *
 * @param propagated the ambient and identity bridges, in declaration order
 */
public record ContextBridges(
    List<ContextBridge> propagated, List<ContextBridge> identity, List<ContextBridge> exclusive) {

  /** Returns this set with the bridge added, unless it contains an equal one. */
  public ContextBridges with(ContextBridge bridge) {
    return switch (bridge.role()) {
      case AMBIENT -> new ContextBridges(append(propagated, bridge), identity, exclusive);
      case IDENTITY ->
          new ContextBridges(append(propagated, bridge), append(identity, bridge), exclusive);
      case EXCLUSIVE -> new ContextBridges(propagated, identity, append(exclusive, bridge));
    };
  }

  private static List<ContextBridge> append(List<ContextBridge> bridges, ContextBridge bridge) {
    if (bridges.contains(bridge)) {
      return bridges;
    }
    var appended = new ArrayList<>(bridges);
    appended.removeIf(SpringTransactionGuard.class::isInstance); // Any real bridge replaces it.
    appended.add(bridge);
    return List.copyOf(appended);
  }

  Stream<ContextBridge> stream() {
    return Stream.concat(propagated.stream(), exclusive.stream());
  }

  /** Returns the bridges of a call that serves several requests, with or without their identity. */
  public ContextBridges withoutAmbient(boolean keepsIdentity) {
    List<ContextBridge> kept = keepsIdentity ? identity : List.of();
    return new ContextBridges(kept, kept, exclusive);
  }

  /** Returns the bridges of a thread that the current thread is creating. */
  public ContextBridges inherit() {
    return identity.isEmpty() ? this : replaceEach(InheritingBridge::inherit);
  }

  /** Returns these bridges for a thread whose bridges in an enclosing scope are {@code outer}. */
  public ContextBridges withInheritedFrom(ContextBridges outer) {
    ContextBridges result = this;
    for (ContextBridge bridge : outer.identity) {
      if (bridge instanceof InheritingBridge inheriting) {
        result = result.replaceEach(own -> own.equals(inheriting.delegate()) ? inheriting : own);
      }
    }
    return result;
  }

  private ContextBridges replaceEach(UnaryOperator<ContextBridge> replacer) {
    List<ContextBridge> replaced = propagated.stream().map(replacer).toList();
    return new ContextBridges(
        replaced,
        replaced.stream().filter(bridge -> bridge.role() == ContextBridge.Role.IDENTITY).toList(),
        exclusive);
  }

  /** Runs the action on the current thread, with the identities that it has inherited installed. */
  public void runWithInheritedIdentity(Runnable action) {
    Runnable wrapped = action;
    for (ContextBridge bridge : identity) {
      if (bridge instanceof InheritingBridge) {
        Runnable inner = wrapped;
        wrapped = () -> bridge.capture().runOnCallerThread(inner);
      }
    }
    wrapped.run();
  }

  /** Returns the current thread's transaction, or null. */
  public @Nullable Object getExclusiveResource() {
    return getCombinedValue(exclusive);
  }

  /** As {@link #getExclusiveResource}, but null if no bridge can propagate the transaction. */
  public @Nullable Object getPropagatedResource() {
    Object resource = getExclusiveResource();
    return resource == SpringTransactionGuard.UNBRIDGED_TRANSACTION ? null : resource;
  }

  /** Throws if the current thread is in a transaction that no bridge can propagate. */
  public void checkMayStartTasks() {
    if (getExclusiveResource() == SpringTransactionGuard.UNBRIDGED_TRANSACTION) {
      throw SpringTransactionGuard.newException();
    }
  }

  /** Returns the current thread's identity, or null. */
  public @Nullable Object getIdentity() {
    return getCombinedValue(identity);
  }

  public void notifyExclusive(Consumer<ContextBridge> event) {
    exclusive.forEach(
        bridge -> Exceptions.runAndLog("A ContextBridge", () -> event.accept(bridge)));
  }

  /** Returns the bridges' current values as one comparable object, or null if all are null. */
  private static @Nullable Object getCombinedValue(List<ContextBridge> bridges) {
    int count = bridges.size();
    if (count <= 1) {
      return count == 0 ? null : bridges.get(0).current();
    }
    var values = new @Nullable Object[count];
    boolean hasValue = false;
    for (int i = 0; i < count; i++) {
      values[i] = bridges.get(i).current();
      hasValue |= values[i] != null;
    }
    return hasValue ? Arrays.asList(values) : null;
  }
}
