package dev.batten.micrometer;

import dev.batten.spi.ContextBridge;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.ThreadLocalAccessor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Propagates the accessors to which {@link ContextPropagation} gives one role. Public only for
 * {@link java.util.ServiceLoader}.
 */
public abstract sealed class AccessorBridge implements ContextBridge {

  private final Role role;
  private final ContextSnapshotFactory snapshots;

  private AccessorBridge(Role role) {
    this.role = role;
    this.snapshots =
        ContextSnapshotFactory.builder()
            .captureKeyPredicate(this::isPropagated)
            .clearMissing(true)
            .build();
  }

  @Override
  public final Role role() {
    return role;
  }

  @Override
  public Snapshot capture() {
    ContextSnapshot snapshot = snapshots.captureAll();
    return action -> {
      try (var _ = snapshot.setThreadLocals(this::isPropagated)) {
        action.run();
      }
    };
  }

  final boolean isPropagated(Object accessorKey) {
    return ContextPropagation.hasRole(accessorKey, role);
  }

  /** The accessors that do not partition loads. */
  public static final class Ambient extends AccessorBridge {
    /** Called by the service loader. */
    public Ambient() {
      super(Role.AMBIENT);
    }
  }

  /** The accessors that may hold a user or a tenant. */
  public static final class Identity extends AccessorBridge {

    /** An accessor's value with its hash code when read, which reveals a later mutation. */
    private record AccessorValue(Object key, Object value, int hash) {
      void checkUnchanged() {
        if (value.hashCode() != hash) {
          throw new IllegalStateException(
              ("An identity must not change while work is queued under it, but the value of accessor"
                      + " '%s' was changed in place. Set a new value instead, or, if it is no user or"
                      + " tenant, call ContextPropagation.treatAsAmbient with that key")
                  .formatted(key));
        }
      }
    }

    /** Called by the service loader. */
    public Identity() {
      super(Role.IDENTITY);
    }

    @Override
    public @Nullable Object current() {
      List<AccessorValue> values = readValues();
      return values.isEmpty() ? null : values;
    }

    /** A holder cannot be copied, so work fails rather than run under a mutated identity. */
    @Override
    public Snapshot capture() {
      List<AccessorValue> values = readValues();
      Snapshot snapshot = super.capture();
      return action -> {
        values.forEach(AccessorValue::checkUnchanged);
        snapshot.run(action);
      };
    }

    private List<AccessorValue> readValues() {
      List<AccessorValue> values = new ArrayList<>();
      for (ThreadLocalAccessor<?> accessor :
          ContextRegistry.getInstance().getThreadLocalAccessors()) {
        Object value = isPropagated(accessor.key()) ? accessor.getValue() : null;
        if (value != null) {
          values.add(new AccessorValue(accessor.key(), value, value.hashCode()));
        }
      }
      return values;
    }
  }
}
