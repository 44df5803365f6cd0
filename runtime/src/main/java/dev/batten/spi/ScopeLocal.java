package dev.batten.spi;

import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.ScopeResources;
import dev.batten.internal.util.Preconditions;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A resource of which each scope has one, such as a connection. It is created at first use and
 * closed when the scope terminates. Nested scopes share that of the outermost one, and threads with
 * different identities get different ones.
 *
 * @param <T> the resource, which the scope's threads use concurrently
 */
public final class ScopeLocal<T extends AutoCloseable> {
  private final Supplier<? extends T> factory;

  private ScopeLocal(Supplier<? extends T> factory) {
    this.factory = factory;
  }

  /**
   * Creates a variable.
   *
   * @param <T> the resource
   * @param factory creates a scope's resource; it must be quick
   * @return a new variable
   */
  public static <T extends AutoCloseable> ScopeLocal<T> withInitial(Supplier<? extends T> factory) {
    return new ScopeLocal<>(Preconditions.requireNonNull(factory, "factory"));
  }

  /** {@return the current scope's resource, or null if there is no scope or it has terminated} */
  @SuppressWarnings("unchecked")
  public @Nullable T get() {
    Participant participant = CurrentParticipant.get();
    return participant == null ? null : (T) ScopeResources.getOrCreate(participant, this, factory);
  }
}
