package dev.batten.spring.internal.context;

import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A routing data source's or Hibernate's view of the calling thread's tenant.
 *
 * @param source the application's object that chooses the tenant
 */
record TenantResolver(Object source, Supplier<@Nullable Object> supplier) {

  /**
   * How often a differing result is read again. A router that balances load over replicas returns
   * different keys for the same context, but returns each of them well within this many attempts.
   */
  private static final int MAX_ATTEMPTS = 256;

  /** The result of a resolver that throws, as many do if no tenant is set. */
  private record Unresolved(Class<?> exceptionType) {}

  @Nullable Object resolve() {
    try {
      return supplier.get();
    } catch (RuntimeException e) {
      return new Unresolved(e.getClass());
    }
  }

  /** Returns whether the calling thread can resolve the given result of {@link #resolve}. */
  boolean canResolve(@Nullable Object expected) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      Object actual = resolve();
      if (Objects.equals(actual, expected)) {
        return true;
      }
      if (actual == null || actual instanceof Unresolved) {
        break;
      }
    }
    return false;
  }
}
