package dev.batten.internal.context;

import dev.batten.spi.ContextBridge;
import org.jspecify.annotations.Nullable;

/** Declares a {@link ScopedValue} as an identity. */
public record ScopedValueBridge<T extends @Nullable Object>(ScopedValue<T> variable)
    implements ContextBridge {
  @Override
  public Role role() {
    return Role.IDENTITY;
  }

  @Override
  public @Nullable Object current() {
    return variable.isBound() ? variable.get() : null;
  }

  @Override
  @SuppressWarnings("NullAway") // A binding cannot be removed, only shadowed by null.
  public Snapshot capture() {
    if (variable.isBound()) {
      return ScopedValue.where(variable, variable.get())::run;
    }
    return action -> {
      if (variable.isBound()) {
        ScopedValue.where(variable, null).run(action);
      } else {
        action.run();
      }
    };
  }
}
