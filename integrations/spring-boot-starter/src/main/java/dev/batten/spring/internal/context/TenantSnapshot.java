package dev.batten.spring.internal.context;

import dev.batten.spi.ContextBridge.Snapshot;
import dev.batten.spring.internal.transaction.TransactionThreadState;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The tenants that the application's resolvers chose on one thread. It installs nothing, and only
 * checks that the other bridges have made another thread resolve the same tenants.
 */
public final class TenantSnapshot implements Snapshot {

  private static final TenantSnapshot EMPTY = new TenantSnapshot(List.of(), List.of());

  /** Bound while a resolver runs, since a resolver may itself use a loader. */
  private static final ScopedValue<Boolean> RESOLVING = ScopedValue.newInstance();

  private final List<TenantResolver> resolvers;
  private final List<@Nullable Object> tenants;

  private TenantSnapshot(List<TenantResolver> resolvers, List<@Nullable Object> tenants) {
    this.resolvers = resolvers;
    this.tenants = tenants;
  }

  /** Resolves the calling thread's tenants. */
  public static TenantSnapshot capture() {
    List<TenantResolver> resolvers = TenantResolvers.getAll();
    if (resolvers.isEmpty() || RESOLVING.isBound()) {
      return EMPTY;
    }
    return callResolvers(() -> {
      List<@Nullable Object> tenants = new ArrayList<>(resolvers.size());
      resolvers.forEach(resolver -> tenants.add(resolver.resolve()));
      return new TenantSnapshot(resolvers, tenants);
    });
  }

  /** Hides the transaction's attributes: routing read-only work to a replica selects no tenant. */
  private static <T> T callResolvers(Supplier<T> body) {
    return ScopedValue.where(RESOLVING, true)
        .call(() -> TransactionThreadState.callWithoutAttributes(body));
  }

  /** Returns a value that is equal for equal tenants, or null if there is no tenant. */
  public @Nullable Object toIdentity() {
    for (Object tenant : tenants) {
      if (tenant != null) {
        return tenants;
      }
    }
    return null;
  }

  /** Returns whether the calling thread resolves the same tenants. */
  public boolean matchesCurrentThread() {
    return findMismatchIndex() < 0;
  }

  @Override
  public void run(Runnable action) {
    action.run();
  }

  /** Throws if the calling thread resolves a different tenant. */
  @Override
  public void verify() {
    int index = findMismatchIndex();
    if (index >= 0) {
      throw new IllegalStateException(
          ("%s resolves a different tenant on this thread than on the calling thread, so the task"
                  + " or batch call was not run. Declare the thread-local that it reads with a"
                  + " BatchOptionsCustomizer bean: options -> options.propagate(TENANT). Except for"
                  + " a shared loader, a TaskDecorator bean that copies it is sufficient.")
              .formatted(ClassUtils.getUserClass(resolvers.get(index).source()).getName()));
    }
  }

  private int findMismatchIndex() {
    if (resolvers.isEmpty()) {
      return -1;
    }
    return callResolvers(() -> {
      for (int i = 0; i < resolvers.size(); i++) {
        if (!resolvers.get(i).canResolve(tenants.get(i))) {
          return i;
        }
      }
      return -1;
    });
  }
}
