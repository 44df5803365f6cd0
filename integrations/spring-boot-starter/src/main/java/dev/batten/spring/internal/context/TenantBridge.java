package dev.batten.spring.internal.context;

import dev.batten.spi.ContextBridge;
import org.jspecify.annotations.Nullable;

/**
 * Makes the tenant of each routing data source and Hibernate tenant resolver an identity, and fails
 * a task or batch call that would resolve a different tenant than its caller.
 */
public final class TenantBridge implements ContextBridge {

  /** Called by the service loader. */
  public TenantBridge() {}

  @Override
  public Role role() {
    return Role.IDENTITY;
  }

  @Override
  public @Nullable Object current() {
    return TenantSnapshot.capture().toIdentity();
  }

  @Override
  public Snapshot capture() {
    return CaptureMode.getCurrent() == CaptureMode.DEFAULT
        ? TenantSnapshot.capture()
        : Runnable::run;
  }
}
