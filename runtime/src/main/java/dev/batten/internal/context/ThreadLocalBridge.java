package dev.batten.internal.context;

import dev.batten.spi.ContextBridge;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Declares a {@link ThreadLocal} as an identity. */
public record ThreadLocalBridge<T extends @Nullable Object>(ThreadLocal<T> variable)
    implements ContextBridge {
  @Override
  public Role role() {
    return Role.IDENTITY;
  }

  @Override
  public @Nullable Object current() {
    return variable.get();
  }

  /** Returns whether the current thread's value equals the one that it has before any is set. */
  boolean hasInitialValue() {
    T value = variable.get();
    variable.remove();
    try {
      return Objects.equals(value, variable.get());
    } finally {
      variable.set(value);
    }
  }

  @Override
  public Snapshot capture() {
    T value = variable.get();
    return action -> {
      T previous = variable.get();
      variable.set(value);
      try {
        action.run();
      } finally {
        variable.set(previous);
      }
    };
  }
}
