package dev.batten.graphql;

import dev.batten.BatchScope;
import dev.batten.Loader;
import graphql.execution.ResultPath;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One invocation of a field's fetcher, on the engine's thread or in a task. */
final class FieldFetch implements Executor {
  /** The fetch whose fetcher is running on the engine's thread, which it should not block. */
  static final ScopedValue<FieldFetch> UNFORKED = ScopedValue.newInstance();

  /** The fetch for which a framework started the current task through {@link #execute}. */
  private static final ScopedValue<FieldFetch> TASK_OWNER = ScopedValue.newInstance();

  private final FetchScope scope;
  private final ResultPath path;
  private final FieldHistory history;

  /** Whether an unforked fetcher's future has completed. Its thread then runs other fields. */
  private volatile boolean completed;

  /** The thread that is inside {@link #fork}. Only that thread's own reads need to be current. */
  private @Nullable Thread forkingThread;

  FieldFetch(FetchScope scope, ResultPath path) {
    this.scope = scope;
    this.path = path;
    this.history = scope.getRootHistory().resolve(path);
  }

  /** Runs the fetcher in a task, and returns a future of its value. */
  FieldFuture fork(
      BatchScope.Task<@Nullable Object, Exception> fetcher,
      @Nullable CheckpointRegistry dataLoaders) {
    var result = new FieldFuture();
    if (dataLoaders == null) {
      scope.getHandle().fork(() -> runFetcher(fetcher, result));
      return result;
    }
    var wrapped =
        dataLoaders.wrapFetcher(fetcher, () -> Thread.currentThread().equals(forkingThread));
    dataLoaders.beginActivity();
    forkingThread = Thread.currentThread();
    scope
        .getHandle()
        .fork(() -> {
          runFetcher(wrapped, result);
          dataLoaders.endActivity();
        });
    forkingThread = null;
    return result;
  }

  private void runFetcher(
      BatchScope.Task<@Nullable Object, Exception> fetcher, FieldFuture result) {
    try {
      if (scope.isCancelled()) {
        throw new CancellationException("The execution was cancelled before " + path + " ran");
      }
      Object value = call(fetcher);
      if (scope.getFutures().isAsynchronous(value)) {
        scope.getFutures().forward(value, result, () -> {});
      } else {
        result.completeField(value, null);
      }
    } catch (Throwable failure) {
      result.completeField(null, failure);
    }
  }

  /** Runs the fetcher on the current thread, and returns its value or a future of that. */
  @Nullable Object callUnforked(BatchScope.Task<@Nullable Object, Exception> fetcher)
      throws Exception {
    return call(() ->
        scope
            .getFutures()
            .wrap(ScopedValue.where(UNFORKED, this).call(fetcher), this::onFutureCompleted));
  }

  /** Runs the body as part of the scope, under the operation's context and this field's history. */
  @Nullable Object call(BatchScope.Task<@Nullable Object, Exception> body) throws Exception {
    return scope.<@Nullable Object, Exception>call(() -> {
      history.install();
      Object value = body.call();
      history.recordCurrent();
      return value;
    });
  }

  /** Returns the key's value if it is cached, and otherwise a future of it. */
  <K, V> @Nullable Object load(Loader<K, V> loader, K key) {
    var result = new FieldFuture();
    scope
        .getHandle()
        .load(
            loader,
            key,
            (value, failure) -> {
              history.recordCurrent();
              if (scope.forksFetchers()) {
                result.completeField(value, failure);
              } else { // The traversal may dispatch java-dataloader, and so complete other fields.
                scope.getFutures().runAsInternal(() -> result.completeField(value, failure));
              }
            });
    return result.isDone() && !result.isCompletedExceptionally() ? result.resultNow() : result;
  }

  /** Starts a task on behalf of an unforked fetcher. */
  @Override
  public void execute(Runnable task) {
    scope
        .getFutures()
        .execute(() -> {
          ScopedValue.where(TASK_OWNER, this).run(task);
          if (!completed) { // The task ended before the fetcher returned its future.
            history.recordCurrent();
          }
        });
  }

  private void onFutureCompleted() {
    completed = true;
    if (TASK_OWNER.isBound() && TASK_OWNER.get().equals(this)) {
      history.recordCurrent();
    }
  }
}
