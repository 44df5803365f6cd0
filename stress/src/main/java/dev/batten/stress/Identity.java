package dev.batten.stress;

import dev.batten.BatchScope;
import java.util.concurrent.Callable;

/** The variable in which a program stores its tenant. */
enum Identity {
  UNDECLARED,
  THREAD_LOCAL,
  SCOPED_VALUE;

  static final int NO_TENANT = 0;

  /** Programs use the tenants from 1 to 3, and the check for lost permits uses this one. */
  static final int PROBE_TENANT = 4;

  static final int TENANT_COUNT = PROBE_TENANT + 1;

  private static final ThreadLocal<Integer> LOCAL = new ThreadLocal<>();
  private static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();

  /** Returns the tenant of the current thread, from whichever variable is set. */
  static int getTenant() {
    Integer local = LOCAL.get();
    return local != null ? local : SCOPED.orElse(NO_TENANT);
  }

  BatchScope.Options declareIn(BatchScope.Options options) {
    return switch (this) {
      case UNDECLARED -> options;
      case THREAD_LOCAL -> options.propagate(LOCAL);
      case SCOPED_VALUE -> options.propagate(SCOPED);
    };
  }

  int callAs(int tenant, Callable<Integer> body) throws Exception {
    return switch (this) {
      case UNDECLARED -> body.call();
      case SCOPED_VALUE -> ScopedValue.where(SCOPED, tenant).call(body::call);
      case THREAD_LOCAL -> {
        Integer previousTenant = LOCAL.get();
        LOCAL.set(tenant);
        try {
          yield body.call();
        } finally {
          LOCAL.set(previousTenant);
        }
      }
    };
  }
}
