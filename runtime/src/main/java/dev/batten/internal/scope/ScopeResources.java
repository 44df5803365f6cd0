package dev.batten.internal.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.util.Exceptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The values that integrations attach to a scope, and close when it terminates. Thread-safe. */
public final class ScopeResources {
  @GuardedBy("this")
  private final Map<Object, AutoCloseable> resources = new HashMap<>();

  @GuardedBy("this")
  private boolean closed;

  ScopeResources() {}

  /**
   * Returns the value for {@code key} and the participant's identity, in the outermost of the
   * scopes that wait for its own. Returns null if that has terminated.
   */
  public static @Nullable AutoCloseable getOrCreate(
      Participant participant, Object key, Supplier<? extends AutoCloseable> factory) {
    Scope scope = participant.getScope();
    for (Participant parent;
        (parent = scope.getParentParticipant()) != null && parent.getNestedScope() == scope; ) {
      scope = parent.getScope();
    }
    Object identity = participant.getIdentity();
    ScopeResources resources = scope.getOrCreateResources();
    return resources == null
        ? null
        : resources.getOrCreate(identity == null ? key : List.of(key, identity), factory);
  }

  private synchronized @Nullable AutoCloseable getOrCreate(
      Object key, Supplier<? extends AutoCloseable> factory) {
    return closed ? null : resources.computeIfAbsent(key, _ -> factory.get());
  }

  void closeAll() {
    List<AutoCloseable> toClose;
    synchronized (this) {
      closed = true;
      toClose = List.copyOf(resources.values());
      resources.clear();
    }
    for (AutoCloseable resource : toClose) {
      try {
        resource.close();
      } catch (Exception e) {
        Exceptions.log("Closing a ScopeLocal's value", e);
      }
    }
  }
}
