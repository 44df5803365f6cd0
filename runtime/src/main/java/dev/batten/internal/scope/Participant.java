package dev.batten.internal.scope;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.context.ContextBridges;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.context.LoadHistory;
import dev.batten.internal.context.PinningDetector;
import dev.batten.internal.context.ReentrancyDetector;
import dev.batten.internal.util.InterruptGuard;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.SpinLock;
import dev.batten.internal.util.Strings;
import dev.batten.internal.util.ThreadSource;
import dev.batten.internal.util.VmErrors;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One thread's membership of one scope. */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
public final class Participant implements Completion.Listener, ThreadSource.Task, Runnable {
  /** How the thread came to be in the scope. */
  public enum Kind {
    /** The thread that opened the scope. */
    OWNER,
    /** An outside thread that waits for one of the scope's results. */
    WAITER,
    /** A worker of {@code map} or of a framework, a fork, or a run of callbacks. */
    TASK,
    /** A framework's own thread, during {@code ScopeHandle.call}. */
    EXTERNAL,
    /** A {@code ScopeHandle.Hold}, which has no thread. */
    FLUSH_HOLD,
    /** A thread that runs a batch function. */
    CALL,
    /** A thread from {@code BatchScope.threadFactory()}. */
    FACTORY_THREAD,
    /** A subtask of a {@code StructuredTaskScope} that has the default thread factory. */
    SUBTASK;

    boolean keepsScopeOpen() {
      return this == TASK || this == EXTERNAL;
    }

    /** Returns whether such a thread commonly blocks or ends without notifying the scope. */
    boolean requiresPolling() {
      return this == CALL || this == FACTORY_THREAD || this == SUBTASK;
    }
  }

  /** The work of a thread that the runtime creates. */
  public interface Job {
    /** Does the work, on the participant's thread. If it throws, the scope is aborted. */
    void run(Participant participant);

    /** Publishes the result: under the lock, before the participant stops delaying the flush. */
    default void onExit(Participant participant) {}

    /** Called before the thread lets another task of its serial scope run. */
    default void beforeYield() {}

    default String getThreadName() {
      return Platform.TASK_THREAD_NAME;
    }
  }

  /** The batch layer's per-thread state, which accumulates statistics locally. */
  public interface Attachment {
    /** Adds the local counts to the shared statistics. */
    void publishCounts();
  }

  private enum State {
    /** Allowed to run, but its thread has not yet started or resumed. */
    SIGNALLED,
    RUNNING,
    PARKED,
    /** Ready to run, and waiting in the {@link RunQueue}. */
    QUEUED
  }

  private static final AtomicReferenceFieldUpdater<Participant, @Nullable Thread> THREAD =
      AtomicReferenceFieldUpdater.newUpdater(Participant.class, Thread.class, "thread");

  private final Scope scope;
  private final Kind kind;
  private final @Nullable Job job;

  /** Provides the thread; if null, the thread that starts the participant is its parent. */
  private final @Nullable ThreadSource threadSource;

  /** The batch call that started the participant. */
  private final @Nullable CallChain initialCallChain;

  private final LoadHistory history = new LoadHistory();

  /** Set once, before the thread does anything as this participant. */
  private volatile @Nullable Thread thread;

  /**
   * SIGNALLED to RUNNING by the participant's thread, and all other transitions under the lock:
   * RUNNING to PARKED, and PARKED to SIGNALLED, by way of QUEUED if there is a run queue. A
   * signalled participant counts as runnable, so it delays the flush from the moment its result is
   * set. A release store would not suffice: {@code unpark} is no fence if the thread has a permit.
   */
  private volatile State state = State.SIGNALLED;

  // Written under the lock.
  private volatile TaskCanceller.@Nullable Mode cancellationMode;
  private volatile boolean interruptRequested;

  // The watchdog's requests: set under the lock while the participant is parked.
  private volatile boolean pinningCheckRequested;
  private volatile boolean fallbackRequested;

  // Written by the participant's thread.
  private volatile @Nullable Scope nestedScope;
  private volatile boolean inCall;

  /** Confines the interrupt of a timeout to the body. Only an owner has one. */
  private @Nullable InterruptGuard interruptGuard;

  /**
   * Set before registration, or by the thread, without the lock, before it creates any thread.
   * Until a child registers, a stale null means the same as a node without children.
   */
  private @Nullable ThreadTreeNode treeNode;

  @GuardedBy("scope")
  private Completion.@Nullable Registration registration;

  @GuardedBy("scope")
  private @Nullable ParticipantList list;

  @GuardedBy("scope")
  private @Nullable Participant previous;

  @GuardedBy("scope")
  private @Nullable Participant next;

  // Written by the participant's thread, or before it starts. Other threads may read stale values.
  private ContextBridges bridges;
  private @Nullable CallChain callChain;
  private @Nullable Attachment attachment;
  private int mapDepth;
  private int taskCount;
  private boolean pinned;
  private boolean creatingRuntimeThreads;

  /**
   * Creates an unregistered participant.
   *
   * @param parent the participant whose work it continues
   * @param job null if the runtime does not create the thread
   */
  public Participant(
      Scope scope,
      Kind kind,
      @Nullable Participant parent,
      @Nullable Job job,
      @Nullable ThreadSource threadSource) {
    this.scope = scope;
    this.kind = kind;
    this.job = job;
    this.threadSource = threadSource;
    this.bridges = scope.getConfig().bridges();
    boolean sameScope = parent != null && parent.scope == scope;
    this.initialCallChain = parent != null && sameScope ? parent.callChain : scope.getCallChain();
    this.callChain = initialCallChain;
    if (parent != null) {
      mapDepth = parent.mapDepth;
      if (sameScope) {
        history.set(parent.history);
      }
    }
  }

  static Participant forCurrentThread(Scope scope, Kind kind, @Nullable Participant parent) {
    var participant = new Participant(scope, kind, parent, null, null);
    participant.thread = Thread.currentThread();
    participant.state = State.RUNNING;
    if (parent != null && parent.thread == participant.thread && scope.hasIdentityBridges()) {
      participant.bridges = participant.bridges.withInheritedFrom(parent.bridges);
    }
    return participant;
  }

  /** Creates this participant's thread for a caller that starts it later, or never. */
  public Thread newUnstartedThread() {
    treeNode = scope.getRegistry().newRootNode(CurrentParticipant.getTreeNode());
    Thread created =
        CurrentParticipant.createUntracked(() ->
            scope.getPlatform().newThread(Platform.TASK_THREAD_NAME, this::runOnOwnThread, true));
    thread = created;
    state = State.RUNNING;
    return created;
  }

  public Scope getScope() {
    return scope;
  }

  public Kind getKind() {
    return kind;
  }

  public @Nullable Thread getThread() {
    return thread;
  }

  public LoadHistory getHistory() {
    return history;
  }

  public @Nullable Attachment getAttachment() {
    return attachment;
  }

  public void setAttachment(Attachment attachment) {
    this.attachment = attachment;
  }

  public void publishCounts() {
    if (attachment != null) {
      attachment.publishCounts();
    }
  }

  /** Returns the number of calls of {@code map} that enclose the participant's work. */
  public int getMapDepth() {
    return mapDepth;
  }

  public void incrementMapDepth() {
    mapDepth++;
  }

  /** Returns the number of tasks that have begun on this thread, which runs one after another. */
  public int getTaskCount() {
    return taskCount;
  }

  public void onTaskStarted() {
    taskCount++;
  }

  @Nullable Scope getNestedScope() {
    return nestedScope;
  }

  void setNestedScope(@Nullable Scope nestedScope) {
    this.nestedScope = nestedScope;
  }

  /** Throws if the scope has ended, or does not admit this kind of thread. */
  public void checkMayUseScope() {
    scope.checkOpen();
    if (kind == Kind.SUBTASK && scope.isSerial()) {
      throw RunQueue.newExternalThreadException();
    }
  }

  // Context

  /** Returns the scope's bridges, with the identities that this thread has inherited. */
  public ContextBridges getBridges() {
    return bridges;
  }

  void setBridges(ContextBridges bridges) {
    this.bridges = bridges;
  }

  /** Returns the thread's current identity, or null. */
  public @Nullable Object getIdentity() {
    return scope.hasIdentityBridges() ? bridges.getIdentity() : null;
  }

  /** Captures the thread's current context, for a task or a call of the scope. */
  public ContextSnapshot captureContext() {
    return ContextSnapshot.capture(bridges, scope.isTransactional(), true);
  }

  /** Returns a source of threads that inherit from this one. The owner's also serves the calls. */
  public ThreadSource newThreadSource() {
    if (scope.isSerial()) {
      // The tasks share this thread's state, so it has to be able to wait for them.
      VmErrors.checkStackHeadroom();
    }
    ThreadSource source = CurrentParticipant.newThreadSource(scope.getPlatform());
    if (kind == Kind.OWNER && !inCall) {
      scope.setCallThreads(source);
    } else {
      beforeSharingScope();
    }
    return source;
  }

  /** Called before this thread lets any other thread into the scope, or lets it dispatch a call. */
  public void beforeSharingScope() {
    if (kind == Kind.OWNER && scope.getCallThreads() == null) {
      scope.setCallThreads(CurrentParticipant.newThreadSource(scope.getPlatform()));
    }
  }

  // Batch calls

  /** Returns the batch calls that wait for this participant's loads. */
  public @Nullable CallChain getCallChain() {
    return callChain;
  }

  void setCallChain(@Nullable CallChain callChain) {
    this.callChain = callChain;
  }

  /** Returns whether a batch function of this scope started the participant. */
  boolean isPartOfCall() {
    return initialCallChain != scope.getCallChain();
  }

  /** Returns whether the thread is running a batch function, here or in a nested scope. */
  boolean isInCall() {
    return inCall;
  }

  void setInCall(boolean inCall) {
    this.inCall = inCall;
  }

  // Threads that this one creates

  @Nullable ThreadTreeNode getTreeNode() {
    return treeNode;
  }

  void setTreeNode(@Nullable ThreadTreeNode treeNode) {
    this.treeNode = treeNode;
  }

  /** Called by the participant's thread. Most threads create no other, and never need a node. */
  @Nullable ThreadTreeNode getOrCreateTreeNode() {
    if (treeNode == null && kind != Kind.SUBTASK) {
      treeNode = scope.getRegistry().newRootNode(null);
      beforeSharingScope();
    }
    return treeNode;
  }

  boolean isCreatingRuntimeThreads() {
    return creatingRuntimeThreads;
  }

  void setCreatingRuntimeThreads(boolean creating) {
    creatingRuntimeThreads = creating;
  }

  /**
   * Records that this thread waits, outside the runtime, for work in the scope, as it would for its
   * own subtasks. Returns an action that undoes this. Call both under the lock.
   */
  public Runnable startJoining() {
    return scope.getRegistry().startJoining(treeNode);
  }

  /** Prepares for {@link #startJoining}, on the participant's thread and without the lock. */
  public void beforeJoining() {
    var _ = getOrCreateTreeNode();
  }

  // Code that must not wait for other threads

  /** Returns whether the thread was pinned when it was last checked. */
  public boolean wasPinned() {
    return pinned;
  }

  void markPinned() {
    pinned = true;
  }

  /** Returns whether the thread is pinned, checking only if it was, or is the detector's first. */
  public boolean isPinned(PinningDetector detector) {
    pinned = pinned ? PinningDetector.isPinned() : detector.isPinnedOnFirstUse();
    return pinned;
  }

  /**
   * Names the code that keeps this thread from yielding to its serial siblings, if there is any.
   */
  public @Nullable String findNonReentrantCode() {
    return scope.isSerial()
        ? ReentrancyDetector.findNonReentrantCode(
            scope.getConfig().bridges(), CurrentParticipant::isTaskEntry)
        : null;
  }

  /** Asks a parked thread to check its own stack, once per wait. Returns whether it asked now. */
  @GuardedBy("scope")
  public boolean requestPinningCheck() {
    if (!isParked() || pinningCheckRequested) {
      return false;
    }
    pinningCheckRequested = true;
    scope.runAfterUnlock(this);
    return true;
  }

  boolean isPinningCheckRequested() {
    return pinningCheckRequested;
  }

  /** Asks a parked thread to start platform threads for the scope's calls. */
  @GuardedBy("scope")
  void requestFallback() {
    fallbackRequested = true;
    scope.runAfterUnlock(this);
  }

  boolean takeFallbackRequest() {
    boolean requested = fallbackRequested;
    if (requested) {
      fallbackRequested = false;
    }
    return requested;
  }

  // Running

  /** Runs the job, then deregisters. */
  @Override
  public void runOnOwnThread() {
    if (kind != Kind.FACTORY_THREAD && !THREAD.compareAndSet(this, null, Thread.currentThread())) {
      return; // A second thread was started for the participant, and the other one came first.
    }
    state = State.RUNNING;
    try {
      CurrentParticipant.bind(this).run(() -> requireNonNull(job).run(this));
    } catch (VirtualMachineError e) {
      if (kind == Kind.FACTORY_THREAD) {
        throw e; // It is the application's task that failed, on a thread that it handles.
      }
      scope.abort(e);
    } finally {
      scope.deregister(this);
      if (kind == Kind.FACTORY_THREAD) {
        CurrentParticipant.unbind(); // The uncaught-exception handler has yet to run.
      }
    }
  }

  @GuardedBy("scope")
  void notifyJobOfExit() {
    if (job != null) {
      job.onExit(this);
    }
  }

  @Override
  public String getThreadName() {
    return requireNonNull(job).getThreadName();
  }

  /** Lets the participant run. */
  @GuardedBy("scope")
  void signal() {
    state = State.SIGNALLED;
    scope.runAfterUnlock(this);
  }

  /** Starts or unparks the thread, after the lock has been released. */
  @Override
  public void run() {
    Thread existing = thread;
    if (existing != null) {
      scope.getPlatform().unpark(existing);
    } else if (threadSource != null) {
      threadSource.start(this);
    } else {
      ThreadSource.startChild(scope.getPlatform(), this);
    }
  }

  /** Repeats a start or an unpark that an error may have prevented. */
  @GuardedBy("scope")
  void wakeAfterAbort() {
    if (thread != null) {
      run();
    } else if (job != null) {
      ThreadSource.startChild(scope.getPlatform(), this); // Being cancelled, it runs no user task.
    }
  }

  // Waiting

  void beforeWait() {
    publishCounts();
    beforeSharingScope();
    if (job != null && scope.isSerial()) {
      job.beforeYield();
    }
  }

  @GuardedBy("scope")
  void startWaiting(Completion completion) {
    registration = completion.addListener(this);
    state = State.PARKED;
  }

  /** Ends the wait. Returns false if the participant was not waiting. */
  @GuardedBy("scope")
  boolean stopWaiting() {
    if (registration == null) {
      return false;
    }
    registration.cancel();
    registration = null;
    return true;
  }

  @Override
  public void onCompleted() {
    scope.wake(this);
  }

  @GuardedBy("scope")
  void markQueued() {
    state = State.QUEUED;
  }

  /** Called by the thread when it has seen its signal. */
  void onResumed() {
    state = State.RUNNING;
    if (pinningCheckRequested) {
      pinningCheckRequested = false;
    }
  }

  boolean isSignalled() {
    return state == State.SIGNALLED;
  }

  boolean isParked() {
    return state == State.PARKED;
  }

  /** Returns whether the thread has started, and is parked in the runtime or queued to resume. */
  boolean isSuspended() {
    return thread != null && (state == State.PARKED || state == State.QUEUED);
  }

  /** Returns whether a thread has been started for the participant and has not yet run. */
  boolean isAwaitingCarrier() {
    return job != null && thread == null && state == State.SIGNALLED;
  }

  /**
   * Returns the thread's state. A thread that is about to run, or that is backing off from the
   * scope's lock, counts as runnable.
   */
  Thread.State getThreadState() {
    Thread existing = thread;
    State current = state;
    if (current == State.SIGNALLED || current == State.QUEUED || existing == null) {
      return Thread.State.RUNNABLE;
    }
    Platform platform = scope.getPlatform();
    Thread.State observed = platform.getState(existing);
    boolean contending =
        observed == Thread.State.TIMED_WAITING
            && (getBlocker() instanceof SpinLock || platform.getState(existing) != observed);
    return contending ? Thread.State.RUNNABLE : observed;
  }

  @Nullable Object getBlocker() {
    Thread existing = thread;
    return existing == null ? null : LockSupport.getBlocker(existing);
  }

  // Cancellation: see TaskCanceller

  /** Returns false if the participant was already cancelled at least as urgently. */
  @GuardedBy("scope")
  boolean markCancelled(TaskCanceller.Mode mode) {
    TaskCanceller.Mode current = cancellationMode;
    if (current != null && current.compareTo(mode) >= 0) {
      return false;
    }
    cancellationMode = mode;
    return true;
  }

  public boolean isCancelled() {
    return cancellationMode != null || scope.isCancelled();
  }

  /** Returns how to cancel the tasks that this thread was waiting for when its wait was aborted. */
  public TaskCanceller.Mode getCancellationMode() {
    TaskCanceller.Mode mode = cancellationMode;
    if (mode != null) {
      return mode;
    }
    return scope.isCancelled() ? TaskCanceller.Mode.GRACEFUL : TaskCanceller.Mode.IMMEDIATE;
  }

  void setInterruptGuard(InterruptGuard interruptGuard) {
    this.interruptGuard = interruptGuard;
  }

  boolean isInterruptibleFrom(@Nullable CallChain cancellingChain) {
    return (kind == Kind.TASK || interruptGuard != null) && initialCallChain == cancellingChain;
  }

  /**
   * Interrupts the thread, unless it is running a batch function. It cannot enter one afterwards,
   * since it sets {@link #inCall} before it checks for cancellation.
   */
  @GuardedBy("scope")
  boolean tryInterrupt() {
    if (inCall) {
      return false;
    }
    interruptRequested = true;
    Thread existing = thread;
    if (interruptGuard != null) {
      scope.runAfterUnlock(interruptGuard::interrupt);
    } else if (existing != null) {
      scope.runAfterUnlock(existing::interrupt);
    }
    return true;
  }

  /** Sets the thread's interrupt status if its cancellation has come to that, else clears it. */
  public void resetInterruptStatus() {
    Thread.interrupted();
    if (interruptRequested) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns the exception for a wait for {@code awaited} that was cancelled or interrupted. */
  public RuntimeException getCancellationCause(Object awaited) {
    scope.throwIfAborted();
    if (interruptRequested && kind == Kind.TASK && thread == Thread.currentThread()) {
      Thread.currentThread().interrupt(); // The cancelling thread may not have done so yet.
    }
    RuntimeException cause = scope.getCancellationCause();
    return cause != null ? cause : newCancellationException(awaited);
  }

  public static CancellationException newCancellationException(Object awaited) {
    return new CancellationException("Cancelled while waiting for " + awaited);
  }

  // List membership: a participant is its own node, so that moving it allocates nothing

  @GuardedBy("scope")
  boolean isRegistered() {
    return list != null;
  }

  @GuardedBy("scope")
  boolean isIn(ParticipantList candidate) {
    return list == candidate;
  }

  @GuardedBy("scope")
  @Nullable Participant getNext() {
    return next;
  }

  /** Moves the participant to the front of {@code target}, or out of any list if it is null. */
  @GuardedBy("scope")
  void moveTo(@Nullable ParticipantList target) {
    if (previous != null) {
      previous.next = next;
    } else if (list != null) {
      list.setFirst(next);
    }
    if (next != null) {
      next.previous = previous;
    }
    list = target;
    previous = null;
    next = null;
    if (target != null) {
      next = target.getFirst();
      if (next != null) {
        next.previous = this;
      }
      target.setFirst(this);
    }
  }

  @Override
  public String toString() {
    Thread existing = thread;
    if (existing == null) {
      return kind == Kind.FLUSH_HOLD ? "a framework's hold" : "a task that had not started";
    }
    return Strings.escapeControlCharacters(existing.toString());
  }
}
