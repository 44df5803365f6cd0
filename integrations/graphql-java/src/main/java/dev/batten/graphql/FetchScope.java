package dev.batten.graphql;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.spi.ScopeHandle;
import graphql.execution.instrumentation.parameters.InstrumentationFieldFetchParameters;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import graphql.schema.GraphQLFieldDefinition;
import graphql.schema.LightDataFetcher;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the fetchers of an operation, or of one subscription event, in one scope.
 *
 * <p>On whichever thread completes a field's future, the engine <em>traverses</em> that field's
 * children, invoking their fetchers one after another. A flush during a traversal would split the
 * batch, and a traversal on an external thread would see that thread's identity. So every future
 * that the engine is given is completed by a task of this scope, which delays the flush while it
 * runs. That leaves the first traversal, on the thread that starts the operation or event, for
 * which {@link #beginTraversal} takes a hold.
 */
final class FetchScope {
  private record Traversal(Thread thread, ScopeHandle.Hold hold) {}

  private final OperationState operation;
  private final ScopeHandle handle;
  private final ExternalFutures futures;
  private final FieldHistory rootHistory;
  private final CancellationPoller poller;

  /** Written by the traversing thread, and cleared by whichever thread ends the scope. */
  private volatile @Nullable Traversal firstTraversal;

  /** Whether a mutation's root field is being fetched, which postpones a cancellation. */
  @GuardedBy("this")
  private boolean mutating;

  @GuardedBy("this")
  private boolean cancelRequested;

  private volatile boolean cancelled;

  FetchScope(OperationState operation, ScopeHandle handle) {
    this.operation = operation;
    this.handle = handle;
    futures = new ExternalFutures(operation, this);
    rootHistory = new FieldHistory(handle);
    poller = CancellationPoller.start(this);
  }

  ScopeHandle getHandle() {
    return handle;
  }

  boolean forksFetchers() {
    return operation.forksFetchers();
  }

  ExternalFutures getFutures() {
    return futures;
  }

  FieldHistory getRootHistory() {
    return rootHistory;
  }

  /** Returns the fetcher that the engine should invoke instead of {@code fetcher}. */
  DataFetcher<?> wrap(DataFetcher<?> fetcher, InstrumentationFieldFetchParameters parameters) {
    boolean trivial = parameters.isTrivialDataFetcher();
    if (parameters.getExecutionContext().isMutationOperation()
        && parameters.getExecutionStepInfo().getPath().getLevel() == 1) {
      return env -> fetchMutation(fetcher, trivial, env);
    }
    // The first traversal's thread may have another identity, or none.
    if (trivial && !isTraversedByCurrentThread()) {
      return fetcher instanceof LightDataFetcher<?> light
          ? new LightFetcherAdapter(light)
          : env -> futures.wrap(fetcher.get(env), () -> {});
    }
    return env -> fetch(fetcher, trivial, env);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The engine detects futures by type.
  private @Nullable Object fetch(
      DataFetcher<?> fetcher, boolean trivial, DataFetchingEnvironment env) throws Exception {
    var fetch = new FieldFetch(this, env.getExecutionStepInfo().getPath());
    if (fetcher instanceof LoaderFetcher<?, ?> loaderFetcher) {
      return fetch.call(() -> loaderFetcher.loadIn(fetch, env));
    }
    return operation.forksFetchers() && !trivial
        ? fetch.fork(() -> fetcher.get(env), operation.getDataLoaders())
        : fetch.callUnforked(() -> fetcher.get(env));
  }

  /** Fetches a mutation's root field, which must run to its end and must not read stale values. */
  @SuppressWarnings("FutureReturnValueIgnored") // The engine detects futures by type.
  private @Nullable Object fetchMutation(
      DataFetcher<?> fetcher, boolean trivial, DataFetchingEnvironment env) throws Exception {
    setMutating(true);
    handle.invalidateAll();
    Object value = null;
    try {
      value = fetch(fetcher, trivial, env);
    } finally {
      if (!(value instanceof FieldFuture)) {
        endMutation();
      }
    }
    if (!(value instanceof FieldFuture future)) {
      return value;
    }
    var result = new FieldFuture();
    var _ =
        future.whenComplete((item, failure) -> {
          endMutation();
          result.completeField(item, failure);
        });
    return result;
  }

  private void endMutation() {
    handle.invalidateFetched(); // The payload must not show what the fetcher read before writing.
    setMutating(false);
  }

  private void setMutating(boolean mutating) {
    synchronized (this) {
      this.mutating = mutating;
    }
    cancelIfAllowed();
  }

  /** Remains a light fetcher, so that the engine builds no environment for a property. */
  private final class LightFetcherAdapter implements LightDataFetcher<@Nullable Object> {
    private final LightDataFetcher<?> fetcher;

    LightFetcherAdapter(LightDataFetcher<?> fetcher) {
      this.fetcher = fetcher;
    }

    @Override
    public @Nullable Object get(
        GraphQLFieldDefinition field, Object source, Supplier<DataFetchingEnvironment> env)
        throws Exception {
      return futures.wrap(fetcher.get(field, source, env), () -> {});
    }

    @Override
    public @Nullable Object get(DataFetchingEnvironment env) throws Exception {
      return futures.wrap(fetcher.get(env), () -> {});
    }
  }

  /** Runs the action on the current thread, as part of the scope. */
  void runInScope(Runnable action) {
    call(() -> {
      action.run();
      return true;
    });
  }

  /** As {@link #runInScope}, with a result. */
  <T extends @Nullable Object, X extends Exception> T call(BatchScope.Task<T, X> body) throws X {
    if (!isTraversedByCurrentThread()) {
      return handle.<T, X>call(body);
    }
    // The thread now delays the flush by itself, and unlike the hold stops doing so if it parks.
    return handle.<T, X>call(() -> {
      endTraversal();
      try {
        return body.call();
      } finally {
        beginTraversal();
      }
    });
  }

  /** Runs the action once the loader has been flushed, or immediately if the scope has ended. */
  void runAfterFlush(Loader<String, String> loader, Runnable action) {
    try {
      handle.load(loader, loader.name(), (_, _) -> action.run());
    } catch (IllegalStateException scopeEnded) {
      action.run();
    }
  }

  /** Delays the flush while the engine traverses on this thread, which is not in the scope. */
  void beginTraversal() {
    firstTraversal = new Traversal(Thread.currentThread(), handle.hold());
  }

  boolean isTraversedByCurrentThread() {
    Traversal traversal = firstTraversal;
    return traversal != null && traversal.thread().equals(Thread.currentThread());
  }

  void endTraversal() {
    Traversal traversal = firstTraversal;
    if (traversal != null) {
      firstTraversal = null;
      traversal.hold().close();
    }
  }

  /** Returns whether the execution was cancelled, as opposed to having timed out. */
  boolean isCancelled() {
    return cancelled;
  }

  /** Reacts to the execution's cancellation or the scope's timeout, and returns whether it did. */
  boolean pollCancellation() {
    if (operation.isCancelled()) {
      requestCancel();
      return cancelled;
    }
    boolean timedOut = handle.isCancelled();
    if (timedOut) {
      futures.cancelAll();
    }
    return timedOut;
  }

  private void requestCancel() {
    synchronized (this) {
      cancelRequested = true;
    }
    cancelIfAllowed();
  }

  private void cancelIfAllowed() {
    synchronized (this) {
      if (!cancelRequested || mutating || cancelled) {
        return;
      }
      cancelled = true;
    }
    handle.cancel();
    futures.cancelAll();
  }

  /** Called once only deferred results remain, which may never get a subscriber. */
  void allowCollection() {
    poller.allowCollection();
  }

  /** Lets the scope end when its tasks have. */
  void close() {
    poller.stop();
    pollCancellation();
    endTraversal();
    futures.close();
    handle.close();
  }

  /** Ends a scope whose results will not be read. */
  void abort() {
    requestCancel();
    close();
  }
}
