package dev.batten;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.batch.CacheOperations;
import dev.batten.internal.batch.CallbackLoad;
import dev.batten.internal.batch.ScopeDispatcher;
import dev.batten.internal.context.ContextBridges;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.context.LoadHistory;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.DefaultScopeConfig;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.scope.ScopeConfig;
import dev.batten.internal.scope.TaskCanceller;
import dev.batten.internal.task.CallbackQueue;
import dev.batten.internal.task.TaskQueue;
import dev.batten.internal.util.Exceptions;
import dev.batten.internal.util.ThreadSource;
import dev.batten.spi.ScopeHandle;
import java.util.concurrent.CancellationException;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A handle on a scope of its own, or on the scope that its opener was already in. */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.runLocked.
final class DefaultScopeHandle implements ScopeHandle {
  private record History(int depth, long usedLoaders) implements LoadHistory {}

  private final Scope scope;
  private final ContextSnapshot context;
  private final ThreadSource threadSource;
  private final TaskQueue tasks;
  private final CallbackQueue callbacks;

  /** The opener, if the handle has joined its scope. */
  private final @Nullable Participant joined;

  /** Ends the opener's wait for a joined handle. Null once that has been closed. */
  @GuardedBy("scope")
  private @Nullable Runnable stopJoining;

  private DefaultScopeHandle(
      Scope scope,
      ContextSnapshot context,
      ThreadSource threadSource,
      @Nullable Participant joined) {
    this.scope = scope;
    this.context = context;
    this.threadSource = threadSource;
    this.joined = joined;
    this.tasks = new TaskQueue(scope, context, threadSource, joined);
    this.callbacks = new CallbackQueue(scope, context, threadSource, joined);
  }

  static ScopeHandle open(UnaryOperator<ScopeConfig> options, boolean mayJoin) {
    Participant parent = CurrentParticipant.get();
    ScopeConfig inherited = DefaultScopeConfig.getInherited(parent);
    boolean inheritsSerial = parent != null && inherited.scheduling().serial();
    ScopeConfig config =
        options.apply(
            inheritsSerial
                ? inherited.withScheduling(inherited.scheduling().withSerial(false))
                : inherited);
    if (config.scheduling().serial()) {
      throw new IllegalStateException(
          "A scope with no body cannot be serial, because Batten does not schedule a framework's"
              + " threads. Remove serial() from the options, or use call, run or map.");
    }
    if (mayJoin && parent != null && canJoin(parent, config)) {
      return join(parent);
    }
    ContextBridges bridges =
        parent == null ? config.bridges() : config.bridges().withInheritedFrom(parent.getBridges());
    return openScope(
        config,
        parent,
        ContextSnapshot.capture(bridges, false, true),
        CurrentParticipant.newThreadSource(config.platform()));
  }

  /** Joining must not drop an identity, a listener or a limit that the options add. */
  private static boolean canJoin(Participant parent, ScopeConfig config) {
    Scope scope = parent.getScope();
    ScopeConfig existing = scope.getConfig();
    return !scope.isSerial()
        && !scope.hasEnded()
        && scope.sharesTransaction()
        && config.bridges().equals(existing.bridges())
        && config.listeners().equals(existing.listeners())
        && config.timeoutNanos() == existing.timeoutNanos()
        // Under a limit, the openers could take every slot while they wait for their handles'
        // tasks.
        && config.scheduling().maxConcurrentTasks() == 0
        && existing.scheduling().maxConcurrentTasks() == 0;
  }

  private static ScopeHandle join(Participant parent) {
    Scope scope = parent.getScope();
    var handle =
        new DefaultScopeHandle(scope, parent.captureContext(), parent.newThreadSource(), parent);
    parent.beforeJoining();
    scope.runLocked(() -> {
      scope.checkOpen();
      scope.retain();
      handle.stopJoining = parent.startJoining();
    });
    return handle;
  }

  private static ScopeHandle openScope(
      ScopeConfig config,
      @Nullable Participant parent,
      ContextSnapshot context,
      ThreadSource threadSource) {
    var scope = new Scope(config, false, parent, null, ScopeDispatcher::new);
    scope.setCallThreads(threadSource);
    scope.startTimeout();
    return new DefaultScopeHandle(scope, context, threadSource, null);
  }

  @Override
  public ScopeHandle openAnother() {
    return openScope(scope.getConfig(), scope.getParentParticipant(), context, threadSource);
  }

  @Override
  public void fork(Runnable task) {
    if (scope.sharesTransaction()) {
      tasks.add(task);
      return;
    }
    call(() -> {
      Exceptions.runAndLog("A framework's task", task);
      return true;
    });
  }

  @Override
  public <T extends @Nullable Object, X extends Exception> T call(BatchScope.Task<T, X> body)
      throws X {
    Participant current = CurrentParticipant.get();
    if (current != null && current.getScope() == scope) {
      // The thread may have changed its identity since it joined.
      return scope.hasIdentityBridges() ? context.<T, X>callAndRestore(body) : body.call();
    }
    Participant external = scope.registerCurrentThread(Participant.Kind.EXTERNAL);
    try {
      return context.<T, X>callAndRestore(() -> CurrentParticipant.<T, X>callAs(external, body));
    } finally {
      scope.deregister(external);
    }
  }

  @Override
  public <K, V> void load(
      Loader<K, V> loader, K key, BiConsumer<@Nullable V, @Nullable Throwable> callback) {
    call(() -> {
      CallbackLoad.load(loader.getState(), key, callback, callbacks::add);
      return true;
    });
  }

  @Override
  public LoadHistory getLoadHistory() {
    Participant current = CurrentParticipant.findInScope(scope);
    return current == null
        ? new History(0, 0)
        : new History(current.getHistory().getDepth(), current.getHistory().getUsedLoaders());
  }

  @Override
  public void setLoadHistory(LoadHistory history) {
    if (!(history instanceof History(int depth, long usedLoaders))) {
      throw new IllegalArgumentException(
          "history must be a result of getLoadHistory, but was " + history + ".");
    }
    Participant current = CurrentParticipant.findInScope(scope);
    if (current != null) {
      current.getHistory().set(depth, usedLoaders);
    }
  }

  @Override
  public Hold hold() {
    var hold = new Participant(scope, Participant.Kind.FLUSH_HOLD, null, null, null);
    scope.runLocked(() -> scope.register(hold));
    return () -> scope.deregister(hold);
  }

  @Override
  public void flush() {
    scope.runLocked(scope::flushNow);
  }

  @Override
  public void invalidateAll() {
    CacheOperations.invalidateAll(scope);
  }

  @Override
  public void invalidateFetched() {
    CacheOperations.invalidateFetched(scope);
  }

  @Override
  public void cancel() {
    if (joined != null) {
      tasks.cancel();
      return;
    }
    var cause = new CancellationException("The scope was cancelled");
    scope.runLocked(() -> scope.cancel(cause, TaskCanceller.Mode.DETACHED));
  }

  @Override
  public boolean isCancelled() {
    return scope.isCancelled() || tasks.isCancelled();
  }

  @Override
  public void close() {
    scope.runLocked(() -> {
      if (joined == null) {
        scope.close();
      } else if (stopJoining != null) {
        stopJoining.run();
        stopJoining = null;
        scope.release();
      }
    });
  }
}
