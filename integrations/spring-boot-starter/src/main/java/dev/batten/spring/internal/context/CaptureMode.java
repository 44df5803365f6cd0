package dev.batten.spring.internal.context;

import java.util.function.Supplier;

/** Limits what the starter's bridges capture while a GraphQL operation opens its scope. */
public enum CaptureMode {
  /** All context is captured. */
  DEFAULT,
  /** The tenant is not checked, because the operation checks it for each field that needs it. */
  WITHOUT_TENANT_CHECK,
  /**
   * Neither are the request attributes or the task decorator captured. No field of the operation
   * asked for batching, so its tasks must get what Spring's own executor would give them.
   */
  MINIMAL;

  private static final ScopedValue<CaptureMode> CURRENT = ScopedValue.newInstance();

  static CaptureMode getCurrent() {
    return CURRENT.orElse(DEFAULT);
  }

  /** Calls the supplier with this mode in effect on the calling thread. */
  public <T> T call(Supplier<T> supplier) {
    return ScopedValue.where(CURRENT, this).call(supplier::get);
  }
}
