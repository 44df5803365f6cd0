package dev.batten.spring.internal.graphql;

import dev.batten.graphql.BatchingInstrumentation;
import dev.batten.spring.internal.context.RequestAttributesBridge;
import dev.batten.spring.internal.context.TenantSnapshot;
import dev.batten.spring.internal.transaction.TransactionThreadState;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Starts the tasks of one GraphQL operation. It is created on the request thread.
 *
 * <p>Spring ends the request scope when a servlet request's thread returns. If tasks use the
 * request attributes, that thread therefore waits for them, as it would if it ran their methods
 * itself.
 */
final class OperationTasks {

  /** Runs a task on the calling thread if that holds a transaction or an entity manager. */
  private static final Executor SCOPE_EXECUTOR = BatchingInstrumentation.executor(Runnable::run);

  /** Runs a task without the calling thread's entity manager, as Spring's own executor does. */
  private static final Executor DETACHED_EXECUTOR =
      task -> TransactionThreadState.NONE.run(() -> SCOPE_EXECUTOR.execute(task));

  private final Thread requestThread = Thread.currentThread();
  private final OpenInViewTaskQueue openInViewQueue = new OpenInViewTaskQueue();
  private final boolean batchingRequested;

  private final @Nullable TenantSnapshot requestTenants;

  /** Null unless the request thread must wait for the tasks. */
  private final @Nullable PendingFields pendingFields;

  /** The tenants that a task is known to resolve. Confined to the request thread. */
  private @Nullable Object verifiedIdentity;

  OperationTasks(boolean batchingRequested) {
    this.batchingRequested = batchingRequested;
    this.pendingFields =
        batchingRequested && RequestAttributesBridge.isRequestActive() ? new PendingFields() : null;
    this.requestTenants = batchingRequested ? TenantSnapshot.capture() : null;
  }

  /** Called before the first field is fetched. */
  void begin() {
    if (batchingRequested) {
      openInViewQueue.open();
    }
  }

  /** Called once the engine has started all root fields that it can. */
  void finishOnRequestThread() {
    openInViewQueue.runAll();
    if (pendingFields != null) {
      pendingFields.await();
    }
  }

  /**
   * Returns the fetcher that the engine calls for one field.
   *
   * @param scopeWrapper makes a fetcher run as a member of the operation's scope
   */
  DataFetcher<?> wrapFetcher(
      FieldInfo field, DataFetcher<?> fetcher, UnaryOperator<DataFetcher<?>> scopeWrapper) {
    var returned = new CompletableFuture<Boolean>();
    DataFetcher<?> scoped =
        scopeWrapper.apply(environment ->
            field.requestsBatching()
                ? fetch(field, fetcher, environment, returned)
                : new FieldInvocation(field, DETACHED_EXECUTOR).call(fetcher, environment));
    PendingFields pending = field.requestsBatching() || field.asynchronous() ? pendingFields : null;
    return environment -> {
      try {
        Object value = scoped.get(environment);
        return pending == null ? value : pending.track(value);
      } finally {
        returned.complete(true);
      }
    };
  }

  /**
   * Fetches a field that asked for batching, and returns its value or a future of it.
   *
   * @param returned completes once the scope is listening to that future. The scope would take an
   *     earlier completion for an external thread's, and delay its next flush by a grace period
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The engine detects futures by type.
  private @Nullable Object fetch(
      FieldInfo field,
      DataFetcher<?> fetcher,
      DataFetchingEnvironment environment,
      CompletableFuture<?> returned)
      throws Exception {
    boolean onRequestThread = requestThread.equals(Thread.currentThread());
    // Other threads may belong to other requests, such as a subscription event's publisher.
    TenantSnapshot expectedTenants =
        requestTenants == null || onRequestThread ? TenantSnapshot.capture() : requestTenants;
    if (onRequestThread) {
      verifyInProbeTask(expectedTenants);
    }
    if (field.kind() == FieldInfo.Kind.LOADER
        && !openInViewQueue.acceptsTasks()
        && expectedTenants.matchesCurrentThread()) {
      return new FieldInvocation(field, null).call(fetcher, environment);
    }
    var result = new CompletableFuture<@Nullable Object>();
    selectExecutor(field)
        .execute(() -> {
          CompletionStage<?> outcome = runFetcher(field, fetcher, environment, expectedTenants);
          var _ = returned.thenRun(() -> Futures.forward(outcome, result, () -> {}));
        });
    return result;
  }

  private static CompletionStage<?> runFetcher(
      FieldInfo field,
      DataFetcher<?> fetcher,
      DataFetchingEnvironment environment,
      TenantSnapshot expectedTenants) {
    try {
      expectedTenants.verify();
      Object value = new FieldInvocation(field, null).call(fetcher, environment);
      if (!(value instanceof CompletionStage<?> stage)) {
        return CompletableFuture.<@Nullable Object>completedFuture(value);
      }
      if (!stage.toCompletableFuture().isDone()) {
        // A directive may have used a DataLoader after the engine dispatched this level.
        environment.getDataLoaderRegistry().dispatchAll();
      }
      return stage;
    } catch (Throwable failure) {
      return CompletableFuture.failedFuture(failure);
    }
  }

  /**
   * Throws on the request thread if a task would lose the tenant. Failing only inside the task is
   * too late: the engine would continue on that thread, with the next mutation or a batch mapping.
   */
  private void verifyInProbeTask(TenantSnapshot tenants) throws Exception {
    Object identity = tenants.toIdentity();
    if (identity == null
        || identity.equals(verifiedIdentity)
        || TransactionSynchronizationManager.isActualTransactionActive()) {
      return;
    }
    var probe = new FutureTask<>(tenants::verify, true);
    DETACHED_EXECUTOR.execute(probe);
    try {
      probe.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
    verifiedIdentity = identity;
  }

  private Executor selectExecutor(FieldInfo field) {
    if (field.asynchronous() && !TransactionSynchronizationManager.isActualTransactionActive()) {
      return DETACHED_EXECUTOR;
    }
    return openInViewQueue.acceptsTasks() ? openInViewQueue::add : SCOPE_EXECUTOR;
  }
}
