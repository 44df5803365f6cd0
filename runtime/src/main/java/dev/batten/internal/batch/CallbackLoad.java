package dev.batten.internal.batch;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.context.LoadHistory;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.util.ScheduledTask;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A load for which no thread waits. It keeps its scope open. Guarded by the scope's lock. */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
public final class CallbackLoad<V> implements Completion.Listener {
  private final LoadEntry<V> entry;
  private final Scope scope;
  private final BiConsumer<@Nullable V, @Nullable Throwable> callback;
  private final Consumer<Runnable> executor;

  // The load history with which the callback runs: the caller's, with this load added.
  private final int loadDepth;
  private final long usedLoaders;

  @GuardedBy("scope")
  private Completion.@Nullable Registration registration;

  @GuardedBy("scope")
  private @Nullable ScheduledTask timeoutTask;

  private CallbackLoad(
      Participant caller,
      LoadEntry<V> entry,
      BiConsumer<@Nullable V, @Nullable Throwable> callback,
      Consumer<Runnable> executor) {
    this.scope = caller.getScope();
    this.loadDepth = caller.getHistory().getDepth();
    this.usedLoaders = caller.getHistory().getUsedLoaders();
    this.entry = entry;
    this.callback = callback;
    this.executor = executor;
  }

  /**
   * Loads a key in the current thread's scope, and passes the value (null if absent) or the failure
   * to the callback.
   *
   * @param executor runs the callback unless the result is available now; called under the lock
   */
  public static <K, V> void load(
      LoaderState<K, V> loader,
      K key,
      BiConsumer<@Nullable V, @Nullable Throwable> callback,
      Consumer<Runnable> executor) {
    Participant caller = requireNonNull(CurrentParticipant.get());
    caller.getScope().checkOpen();
    LoadHistory history = caller.getHistory();
    int callerDepth = history.getDepth();
    long callerLoaders = history.getUsedLoaders();
    try {
      LoadEntry<V> entry;
      try {
        entry = ScopedLoads.request(caller, loader, key, false);
      } catch (RuntimeException rejection) {
        callback.accept(null, rejection);
        return;
      }
      var load = new CallbackLoad<V>(caller, entry, callback, executor);
      if (entry.isComplete() || !load.tryRegister()) {
        load.runCallback(requireNonNull(entry.getResult()));
      }
    } finally {
      history.set(callerDepth, callerLoaders); // The caller itself has not waited.
    }
  }

  private boolean tryRegister() {
    scope.lock();
    try {
      if (entry.isComplete()) {
        return false;
      }
      registration = entry.addListener(this);
      scope.retain();
      ScopedBatch.of(entry).markAwaited();
      long timeoutNanos = ScopedBatch.of(entry).getLoader().getLimits().timeoutNanos();
      if (timeoutNanos > 0) {
        timeoutTask = scope.schedule(timeoutNanos, this::onTimeout);
      }
      scope.requestFlush();
      return true;
    } catch (VirtualMachineError e) {
      throw scope.abort(e);
    } finally {
      scope.unlock();
    }
  }

  private void onTimeout() {
    if (finish(new Failure(ScopedBatch.of(entry).getLoader().newTimeoutException(), false))) {
      scope.detachCalls();
      ScopedBatch.release(entry);
    }
  }

  @Override
  public void onCompleted() {
    finish(requireNonNull(entry.getResult()));
  }

  /** Submits the callback, unless that was done before. */
  private boolean finish(Object result) {
    if (!requireNonNull(registration).cancel()) {
      return false;
    }
    if (timeoutTask != null) {
      timeoutTask.cancel();
    }
    executor.accept(() -> {
      requireNonNull(CurrentParticipant.get()).getHistory().set(loadDepth, usedLoaders);
      runCallback(result);
    });
    scope.release();
    return true;
  }

  @SuppressWarnings("unchecked")
  private void runCallback(Object result) {
    if (result instanceof Failure failure) {
      callback.accept(
          null, failure.cause() instanceof Error error ? error : failure.toUnchecked(entry));
    } else {
      callback.accept(result == Completion.NO_VALUE ? null : (V) result, null);
    }
  }
}
