package dev.batten.internal.scope;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.BatchTimeoutException;
import dev.batten.FlushReason;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.monitor.JfrEvents;
import dev.batten.internal.monitor.WarningLogger;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.ScheduledTask;
import dev.batten.internal.util.SpinLock;
import dev.batten.internal.util.Strings;
import dev.batten.internal.util.ThreadSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.SequencedSet;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One request: its participants, its lifetime, and the lock that guards its state and that of its
 * batches. {@code docs/architecture.md} describes the states and invariants.
 *
 * <p>Nothing blocks under the lock. Starting and unparking threads is deferred until its release,
 * by {@link #runAfterUnlock}.
 */
@SuppressWarnings("GuardedBy") // The checker cannot follow a lock that other objects acquire.
public final class Scope {
  private static final long LOCK_RETRY_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

  private final ScopeConfig config;
  private final Platform platform;
  private final boolean serial;

  // Copied from the configuration, so that a cache hit reads one field for each.
  private final boolean hasIdentityBridges;
  private final boolean hasExclusiveBridges;
  private final boolean hasListeners;

  /** The participant, of an enclosing scope, that opened this one. */
  private final @Nullable Participant parentParticipant;

  /** The batch call in which the scope was opened. */
  private final @Nullable CallChain callChain;

  /** The transaction in which the scope was opened. */
  private final @Nullable Object exclusiveResource;

  private final SpinLock lock = new SpinLock();
  private final Completion termination = new Completion();
  private final JfrEvents.@Nullable ScopeSpan jfrSpan = JfrEvents.beginScope();
  private final Dispatcher dispatcher;
  private final ParticipantRegistry registry = new ParticipantRegistry();
  private final TaskLimiter taskLimiter = new TaskLimiter();
  private final FlushScheduler flushScheduler;
  private final Watchdog watchdog;

  /** Null if any number of participants may run. */
  private final @Nullable RunQueue runQueue;

  /** Provides the calls' threads. Set by the opening thread before any other can dispatch. */
  private volatile @Nullable ThreadSource callThreads;

  @GuardedBy("lock")
  private @Nullable List<Runnable> deferredActions;

  @GuardedBy("lock")
  private @Nullable TaskCanceller canceller;

  @GuardedBy("lock")
  private @Nullable SequencedSet<Completion> unreadFailures;

  @GuardedBy("lock")
  private @Nullable ScheduledTask timeoutTask;

  @GuardedBy("lock")
  private int callCount;

  /** The live tasks that batch functions have started. */
  @GuardedBy("lock")
  private int callTaskCount;

  /** Whether the scope terminates without waiting for its running calls and their tasks. */
  @GuardedBy("lock")
  private boolean callsDetached;

  @GuardedBy("lock")
  private boolean closed;

  @GuardedBy("lock")
  private TaskCanceller.Mode cancellationMode = TaskCanceller.Mode.GRACEFUL;

  // Written under the lock.
  private volatile @Nullable RuntimeException cancellationCause;
  private volatile boolean ended;

  private volatile @Nullable ScopeResources resources;

  /** Whether an owner waits for the termination, and closes the resources afterwards. */
  private boolean hasOwner;

  /** The error that interrupted an update of this scope's state: see {@link #abort}. */
  private volatile @Nullable VirtualMachineError fatalError;

  /** Creates an open scope with no participant. */
  public Scope(
      ScopeConfig config,
      boolean serial,
      @Nullable Participant parentParticipant,
      @Nullable Object exclusiveResource,
      Function<Scope, Dispatcher> dispatcherFactory) {
    this.config = config;
    this.platform = config.platform();
    this.serial = serial;
    this.hasIdentityBridges = !config.bridges().identity().isEmpty();
    this.hasExclusiveBridges = !config.bridges().exclusive().isEmpty();
    this.hasListeners = !config.listeners().isEmpty();
    this.parentParticipant = parentParticipant;
    this.callChain = CurrentParticipant.getCallChain(parentParticipant);
    this.exclusiveResource = exclusiveResource;
    int maxRunningCount = serial ? 1 : config.scheduling().maxConcurrentTasks();
    this.runQueue = maxRunningCount == 0 ? null : new RunQueue(maxRunningCount);
    this.flushScheduler = new FlushScheduler(this, registry);
    this.watchdog = new Watchdog(this, registry);
    this.dispatcher = dispatcherFactory.apply(this);
  }

  // Queries that need no lock

  public ScopeConfig getConfig() {
    return config;
  }

  public Platform getPlatform() {
    return platform;
  }

  public Dispatcher getDispatcher() {
    return dispatcher;
  }

  public @Nullable Participant getParentParticipant() {
    return parentParticipant;
  }

  public TaskLimiter getTaskLimiter() {
    return taskLimiter;
  }

  @Nullable CallChain getCallChain() {
    return callChain;
  }

  ParticipantRegistry getRegistry() {
    return registry;
  }

  Watchdog getWatchdog() {
    return watchdog;
  }

  @Nullable RunQueue getRunQueue() {
    return runQueue;
  }

  Completion getTermination() {
    return termination;
  }

  @Nullable RuntimeException getCancellationCause() {
    return cancellationCause;
  }

  public @Nullable ThreadSource getCallThreads() {
    return callThreads;
  }

  public void setCallThreads(ThreadSource callThreads) {
    this.callThreads = callThreads;
  }

  public boolean isSerial() {
    return serial;
  }

  /** Returns whether {@link #start} starts a task's thread from the calling thread. */
  public boolean startsTasksImmediately() {
    return runQueue == null;
  }

  public boolean isTransactional() {
    return exclusiveResource != null;
  }

  public boolean hasEnded() {
    return ended;
  }

  public boolean isCancelled() {
    return cancellationCause != null || fatalError != null;
  }

  public boolean hasListeners() {
    return hasListeners;
  }

  public boolean hasIdentityBridges() {
    return hasIdentityBridges;
  }

  /**
   * Returns whether the current thread is in the same transaction as the scope, or both in none.
   */
  public boolean sharesTransaction() {
    return !hasExclusiveBridges
        || Objects.equals(config.bridges().getExclusiveResource(), exclusiveResource);
  }

  public void checkOpen() {
    if (ended) {
      throw new IllegalStateException(
          Strings.escapeControlCharacters(Thread.currentThread().toString())
              + " used a scope after its end. Join such threads inside the scope, or open a new"
              + " scope.");
    }
  }

  // The lock

  /** Acquires the lock. Pass any {@link VirtualMachineError} thrown under it to {@link #abort}. */
  public void lock() {
    if (!lock.lock() && fatalError == null) {
      fatalError = new StackOverflowError("The stack overflowed while a scope's lock was held");
    }
  }

  /** Releases the lock, then runs the actions that were deferred under it. */
  public void unlock() {
    List<Runnable> actions = deferredActions;
    if (actions == null) {
      lock.unlock();
      return;
    }
    deferredActions = null;
    lock.unlock();
    try {
      CurrentParticipant.runUntracked(actions);
    } catch (VirtualMachineError e) {
      throw abort(e);
    }
  }

  public void runLocked(Runnable action) {
    lock();
    runAndUnlock(action);
  }

  private void runAndUnlock(Runnable action) {
    try {
      action.run();
    } catch (VirtualMachineError e) {
      throw abort(e);
    } finally {
      unlock();
    }
  }

  /**
   * Runs the action under the lock: now, or from the timer once the lock is free. It is for threads
   * that serve other scopes too, which a slow {@code equals} of this scope's keys must not delay.
   */
  public void submit(Runnable action) {
    if (lock.tryLock()) {
      runAndUnlock(action);
    } else {
      schedule(LOCK_RETRY_NANOS, action);
    }
  }

  /** Runs the action under the lock after a delay. */
  public ScheduledTask schedule(long delayNanos, Runnable action) {
    return platform.schedule(delayNanos, () -> submit(action));
  }

  /** Runs the action on the current thread, once it has released the lock. */
  @GuardedBy("lock")
  public void runAfterUnlock(Runnable action) {
    assert lock.isHeldByCurrentThread();
    if (deferredActions == null) {
      deferredActions = new ArrayList<>(4);
    }
    deferredActions.add(action);
  }

  /** Logs on a new thread, once the lock has been released. */
  @GuardedBy("lock")
  public void logAsync(Runnable logStatement) {
    runAfterUnlock(() -> WarningLogger.logAsync(platform, logStatement));
  }

  // Stack overflow and memory exhaustion

  /**
   * Fails the scope after an error that may have left its counts or queues inconsistent. Every wait
   * in it ends and throws the error, whatever those say. The lock may be held or not.
   *
   * @return {@code error}
   */
  public VirtualMachineError abort(VirtualMachineError error) {
    if (fatalError == null) {
      fatalError = error;
    }
    try {
      watchdog.scheduleRecovery();
    } catch (VirtualMachineError _) {
      // The periodic inspection, or the owner as it unwinds, recovers instead.
    }
    return error;
  }

  boolean isAborted() {
    return fatalError != null;
  }

  void throwIfAborted() {
    VirtualMachineError error = fatalError;
    if (error != null) {
      throw error;
    }
  }

  /** Wakes an aborted scope's threads, repeats any lost starts, and fails its loads. */
  @GuardedBy("lock")
  void recover() {
    registry.forEach(Participant::wakeAfterAbort);
    var cause = new CancellationException("The scope was aborted by " + fatalError);
    cause.initCause(fatalError);
    cancel(cause, TaskCanceller.Mode.DETACHED);
  }

  // Participants

  /** Adds a participant that has a thread already, or needs none. */
  @GuardedBy("lock")
  public void register(Participant participant) {
    registry.add(participant);
    updateCounts(participant, 1);
  }

  /**
   * Adds a participant and starts a thread for it.
   *
   * @param runsNext whether, in a serial scope, it runs before the others that are ready
   */
  @GuardedBy("lock")
  public void start(Participant participant, boolean runsNext) {
    register(participant);
    if (cancellationCause != null) {
      getCanceller().cancel(List.of(participant), cancellationMode, callChain);
    }
    resume(participant, runsNext && serial);
  }

  /** Adds the current thread, which must not be a participant yet. Takes the lock. */
  public Participant registerCurrentThread(Participant.Kind kind) {
    Participant participant = Participant.forCurrentThread(this, kind, parentParticipant);
    lock();
    try {
      checkOpen();
      register(participant);
      hasOwner |= kind == Participant.Kind.OWNER;
      if (serial) {
        requireNonNull(runQueue).addRunning(participant); // Only the owner joins one this way.
      }
    } catch (VirtualMachineError e) {
      throw abort(e);
    } finally {
      unlock();
    }
    return participant;
  }

  /** Removes a participant, unless it was removed before. Takes the lock. */
  public void deregister(Participant participant) {
    lock();
    try {
      participant.publishCounts();
      participant.notifyJobOfExit();
      if (participant.isRegistered()) {
        registry.remove(participant);
        updateCounts(participant, -1);
        tryTerminate();
        onStopped(participant);
      }
    } catch (VirtualMachineError e) {
      throw abort(e);
    } finally {
      unlock();
    }
  }

  private void updateCounts(Participant participant, int delta) {
    if (participant.getKind().keepsScopeOpen()) {
      taskLimiter.addLiveTasks(delta);
      callTaskCount += participant.isPartOfCall() ? delta : 0;
    } else if (participant.getKind() == Participant.Kind.CALL) {
      callCount += delta;
    }
  }

  @GuardedBy("lock")
  void onParked(Participant participant, boolean awaitsKey) {
    registry.markParked(participant);
    if (awaitsKey) {
      flushScheduler.requestFlush();
    }
    onStopped(participant);
  }

  /** Ends the participant's wait, if it is waiting. */
  @GuardedBy("lock")
  void wake(Participant participant) {
    if (participant.stopWaiting()) {
      registry.markActive(participant);
      resume(participant, false);
    }
  }

  private void resume(Participant participant, boolean runsNext) {
    // A call's tasks are exempt from maxConcurrentTasks, since the tasks it counts wait for them.
    if (runQueue != null
        && (serial
            || (participant.getKind() == Participant.Kind.TASK && !participant.isPartOfCall()))) {
      runQueue.enqueue(participant, runsNext);
      watchdog.ensureScheduled();
    } else {
      participant.signal();
    }
  }

  private void onStopped(Participant participant) {
    if (runQueue != null) {
      runQueue.release(participant);
    }
    flushScheduler.flushIfQuiescent();
    watchdog.ensureScheduled();
  }

  /** Records that the participant is running, so that it delays the next flush again. */
  @GuardedBy("lock")
  public void recordActivity(Participant participant) {
    registry.recordActivity(participant);
  }

  /** As {@link #recordActivity}, for the current thread if it is a participant. */
  @GuardedBy("lock")
  public void recordCallerActivity() {
    registry.restoreIfCallerIgnored();
  }

  /** Returns whether the scope has no other live thread. Without the lock that is a hint. */
  public boolean isOnlyParticipant(Participant participant) {
    return registry.isOnlyParticipant(participant);
  }

  // Flushing

  /** Requests a flush at the next checkpoint, for a caller that waits without parking. */
  @GuardedBy("lock")
  public void requestFlush() {
    flushScheduler.requestFlush();
    flushScheduler.flushIfQuiescent();
  }

  @GuardedBy("lock")
  public void flushNow() {
    flushScheduler.flush(FlushReason.MANUAL, null, false);
  }

  /** Withdraws the request for a flush if no key is left for it. */
  @GuardedBy("lock")
  public void onQueueDrained() {
    flushScheduler.reset();
  }

  /**
   * Doubles the grace period if a thread that it did not wait for has resumed.
   *
   * @return whether it did
   */
  @GuardedBy("lock")
  public boolean extendGraceIfTooShort() {
    return flushScheduler.extendGraceIfTooShort();
  }

  /** Describes a thread that delays the flush. */
  @GuardedBy("lock")
  public String describeFlushBlocker() {
    return serial
        ? String.valueOf(requireNonNull(runQueue).getRunning())
        : registry.describeFlushBlocker();
  }

  // Lifetime

  /** Starts the scope's timeout, if it has one. */
  public void startTimeout() {
    long timeoutNanos = config.timeoutNanos();
    if (timeoutNanos > 0) {
      Runnable expire =
          () ->
              cancel(
                  new BatchTimeoutException(
                      BatchTimeoutException.Source.SCOPE,
                      "A BatchScope",
                      Duration.ofNanos(timeoutNanos)),
                  TaskCanceller.Mode.IMMEDIATE);
      runLocked(() -> timeoutTask = schedule(timeoutNanos, expire));
    }
  }

  /**
   * Fails every present and future load, and cancels the tasks. A later cancellation keeps the
   * first cause, but can make the mode more urgent.
   */
  @GuardedBy("lock")
  public void cancel(RuntimeException cause, TaskCanceller.Mode mode) {
    cancel(cause, mode, callChain);
  }

  @GuardedBy("lock")
  void cancel(
      RuntimeException cause, TaskCanceller.Mode mode, @Nullable CallChain cancellingChain) {
    if (!ended) {
      RuntimeException firstCause = requireNonNullElse(cancellationCause, cause);
      cancellationCause = firstCause;
      cancellationMode = mode.compareTo(cancellationMode) > 0 ? mode : cancellationMode;
      getCanceller().cancel(registry.toList(), mode, cancellingChain);
      dispatcher.failAll(() -> firstCause);
    } else if (mode != TaskCanceller.Mode.GRACEFUL) {
      detachCalls();
    }
  }

  @GuardedBy("lock")
  public TaskCanceller getCanceller() {
    if (canceller == null) {
      canceller = new TaskCanceller(this);
    }
    return canceller;
  }

  /** Keeps the scope open, as a live task does, until a matching {@link #release}. */
  @GuardedBy("lock")
  public void retain() {
    taskLimiter.addLiveTasks(1);
  }

  /** Undoes one {@link #retain}. */
  @GuardedBy("lock")
  public void release() {
    taskLimiter.addLiveTasks(-1);
    tryTerminate();
  }

  /** Lets the scope end once its tasks have. */
  @GuardedBy("lock")
  public void close() {
    closed = true;
    tryTerminate();
  }

  /**
   * Lets the scope terminate without waiting for its running calls. The calls of a serial scope
   * share its state, such as a transaction, so they are always awaited.
   */
  @GuardedBy("lock")
  public void detachCalls() {
    if (!serial && !callsDetached) {
      callsDetached = true;
      tryTerminate();
    }
  }

  private void tryTerminate() {
    int awaitedTaskCount = taskLimiter.getLiveTaskCount() - (callsDetached ? callTaskCount : 0);
    if (closed && awaitedTaskCount == 0 && !ended) {
      ended = true;
      flushScheduler.stop();
      dispatcher.failAll(() ->
          new IllegalStateException(
              "The scope ended while this key was still pending, so it was dropped. Call get, and"
                  + " join your threads, inside the scope."));
    }
    if (ended && (callCount == 0 || callsDetached) && !termination.isComplete()) {
      termination.complete(Completion.NO_VALUE);
      stopTimers();
      if (resources != null && !hasOwner) { // The current thread may be the timer.
        runAfterUnlock(
            () -> platform.start(platform.newThread("batten-close", this::closeResources, false)));
      }
      if (jfrSpan != null) {
        int batchCount = dispatcher.getDispatchedBatchCount();
        runAfterUnlock(() -> jfrSpan.finish(batchCount, serial));
      }
    }
  }

  @GuardedBy("lock")
  void stopTimers() {
    flushScheduler.stop();
    watchdog.stop();
    if (timeoutTask != null) {
      timeoutTask.cancel();
    }
    if (canceller != null) {
      canceller.stop();
    }
  }

  /** Returns null if the scope has terminated without any. Takes the lock the first time. */
  @Nullable ScopeResources getOrCreateResources() {
    if (resources == null) {
      runLocked(() -> {
        if (resources == null && !termination.isComplete()) {
          resources = new ScopeResources();
        }
      });
    }
    return resources;
  }

  void closeResources() {
    ScopeResources existing = resources;
    if (existing != null) {
      existing.closeAll();
    }
  }

  // Failures of forked tasks

  /** Records a failed task, whose failure the scope throws at its end unless it is read first. */
  @GuardedBy("lock")
  public void addUnreadFailure(Completion failedTask) {
    if (unreadFailures == null) {
      unreadFailures = new LinkedHashSet<>();
    }
    if (!termination.isComplete()) { // Otherwise the task belongs to a detached call.
      unreadFailures.add(failedTask);
    }
  }

  @GuardedBy("lock")
  public void removeUnreadFailure(Completion failedTask) {
    if (unreadFailures != null && !termination.isComplete()) {
      unreadFailures.remove(failedTask);
    }
  }

  /** Returns the distinct unread failures, oldest first. Call it once the scope has terminated. */
  List<Failure> getUnreadFailures() {
    return unreadFailures == null
        ? List.of()
        : unreadFailures.stream()
            .map(task -> (Failure) requireNonNull(task.getResult()))
            .distinct()
            .toList();
  }
}
