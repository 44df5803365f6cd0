package dev.batten.internal.context;

import dev.batten.spi.ContextBridge;
import org.jspecify.annotations.Nullable;

/**
 * An identity bridge as a plain structured subtask sees it. Such a thread inherits no {@link
 * ThreadLocal}, so unless it has set the identity itself, it has that of the thread that created
 * it.
 *
 * @param inheritedValue the creating thread's identity
 */
record InheritingBridge(ContextBridge delegate, Object inheritedValue, Snapshot inheritedSnapshot)
    implements ContextBridge {

  /** Returns {@code bridge} as a thread that the current thread is creating will see it. */
  static ContextBridge inherit(ContextBridge bridge) {
    ContextBridge delegate = bridge instanceof InheritingBridge outer ? outer.delegate : bridge;
    if (delegate.role() != Role.IDENTITY || delegate instanceof ScopedValueBridge) {
      return delegate;
    }
    Object value = bridge.current();
    return value == null ? delegate : new InheritingBridge(delegate, value, bridge.capture());
  }

  @Override
  public Role role() {
    return Role.IDENTITY;
  }

  @Override
  public @Nullable Object current() {
    Object ownValue = delegate.current();
    return isUnset(ownValue) ? inheritedValue : ownValue;
  }

  @Override
  public Snapshot capture() {
    return isUnset(delegate.current()) ? inheritedSnapshot : delegate.capture();
  }

  private boolean isUnset(@Nullable Object ownValue) {
    return ownValue == null
        || (delegate instanceof ThreadLocalBridge<?> bridge
            && !ownValue.equals(inheritedValue)
            && bridge.hasInitialValue());
  }
}
