package dev.batten.internal.scope;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A scope's participants, by whether they delay the flush. Guarded by the scope's lock. */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class ParticipantRegistry {
  private static final int MIN_SWEEP_THRESHOLD = 1024;

  /** The threads that participants have created. Updated without the lock. */
  private final AtomicLong createdThreadCount = new AtomicLong();

  /** Participants that are not parked in the runtime. */
  private final ParticipantList active = new ParticipantList();

  /** Participants that outlasted a grace period or a window, and delay no further flush. */
  private final ParticipantList ignored = new ParticipantList();

  private final ParticipantList parked = new ParticipantList();

  /** Registered subtasks, including those that have terminated unnoticed. */
  private int subtaskCount;

  private int sweepThreshold = MIN_SWEEP_THRESHOLD;

  /** Whether any thread has waited for others outside the runtime. */
  private boolean hadJoins;

  /** Whether an ignored thread has resumed since threads were last ignored. */
  private boolean ignoredThreadResumed;

  /** Created threads that have registered, or whose root has left the scope. */
  private long resolvedThreadCount;

  /** Highest thread sequence number that has already delayed a flush. */
  private long ignoredUpToSequence;

  /** The threads up to {@link #ignoredUpToSequence} that are still unregistered. */
  private long ignoredThreadCount;

  /** Incremented whenever a participant registers, parks, wakes, loads or leaves. */
  private long modCount;

  /** The participant that the last scan found runnable, if any. */
  private @Nullable Participant flushBlocker;

  long getModCount() {
    return modCount;
  }

  /** Returns a root node under {@code parent} if that belongs to this scope. Needs no lock. */
  ThreadTreeNode newRootNode(@Nullable ThreadTreeNode parent) {
    return new ThreadTreeNode(createdThreadCount, filterOwnNode(parent));
  }

  @Nullable ThreadTreeNode filterOwnNode(@Nullable ThreadTreeNode node) {
    return node != null && node.isCountedBy(createdThreadCount) ? node : null;
  }

  void add(Participant participant) {
    modCount++;
    restoreIfCallerIgnored(); // The caller has resumed to add this participant, and may add more.
    participant.moveTo(active);
    ThreadTreeNode node = participant.getTreeNode();
    if (node != null) {
      resolvedThreadCount += node.onRegistered();
    }
  }

  /** Counts one live descendant of {@code node}, until the returned action is run. */
  Runnable startJoining(@Nullable ThreadTreeNode node) {
    if (node == null) {
      return () -> {};
    }
    hadJoins = true;
    node.addLiveDescendants(1);
    return () -> node.addLiveDescendants(-1);
  }

  void addSubtask(Participant subtask) {
    if (subtaskCount >= sweepThreshold) {
      active.forEach(this::removeIfTerminated);
      ignored.forEach(this::removeIfTerminated);
      sweepThreshold = MIN_SWEEP_THRESHOLD + 2 * subtaskCount;
    }
    ThreadTreeNode node = subtask.getTreeNode();
    if (node != null && node.getSequenceNumber() <= ignoredUpToSequence) {
      restoreIgnored();
    }
    subtaskCount++;
    hadJoins = true;
    add(subtask);
  }

  void remove(Participant participant) {
    modCount++;
    flushBlocker = null;
    if (participant.getKind() == Participant.Kind.FLUSH_HOLD) {
      restoreIfCallerIgnored(); // The caller continues the work that the hold stood for.
    }
    participant.moveTo(null);
    ThreadTreeNode node = participant.getTreeNode();
    if (node != null) {
      int neverRegistered = node.onDeregistered();
      resolvedThreadCount += neverRegistered;
      ignoredThreadCount = Math.max(0, ignoredThreadCount - neverRegistered);
    }
    if (participant.getKind() == Participant.Kind.SUBTASK) {
      subtaskCount--;
    }
  }

  void markParked(Participant participant) {
    recordActivity(participant);
    participant.moveTo(parked);
  }

  void markActive(Participant participant) {
    modCount++;
    participant.moveTo(active);
  }

  void recordActivity(Participant participant) {
    modCount++;
    if (participant.isIn(ignored)) {
      restoreIgnored();
    }
  }

  void restoreIfCallerIgnored() {
    if (!ignored.isEmpty()) {
      Participant caller = CurrentParticipant.peek();
      if (caller != null && caller.isIn(ignored)) {
        restoreIgnored();
      }
    }
  }

  /** Restores all ignored threads after one of them resumes, since the rest probably will too. */
  private void restoreIgnored() {
    ignored.forEach(participant -> participant.moveTo(active));
    ignoredThreadResumed = true;
    ignoredUpToSequence = 0;
    ignoredThreadCount = 0;
  }

  /** Stops waiting for the threads that delay the flush now. */
  void ignoreBlockingThreads() {
    active.forEach(participant -> {
      if (classify(participant) != FlushPolicy.BlockerState.NONE) {
        participant.moveTo(ignored);
      }
    });
    ignoredThreadResumed = false;
    ignoredUpToSequence = createdThreadCount.get();
    ignoredThreadCount = ignoredUpToSequence - resolvedThreadCount;
  }

  boolean hasIgnoredThreadResumed() {
    return ignoredThreadResumed;
  }

  boolean isOnlyParticipant(Participant participant) {
    return active.getFirst() == participant
        && participant.getNext() == null
        && parked.isEmpty()
        && ignored.isEmpty()
        && createdThreadCount.get() == resolvedThreadCount;
  }

  /** Returns whether a thread that the runtime started for a task or a call is still registered. */
  boolean hasStartedRuntimeThread() {
    return toList().stream()
        .filter(participant ->
            participant.getKind() == Participant.Kind.TASK
                || participant.getKind() == Participant.Kind.CALL)
        .map(Participant::getThread)
        .anyMatch(thread -> thread != null && thread.isAlive());
  }

  boolean hasParked() {
    return !parked.isEmpty();
  }

  /** Returns whether the flush may become due without any participant notifying the scope. */
  boolean requiresPolling() {
    return hadJoins
        || createdThreadCount.get() > 0
        || (flushBlocker != null && flushBlocker.getKind().requiresPolling());
  }

  void forEach(Consumer<Participant> visitor) {
    active.forEach(visitor);
    ignored.forEach(visitor);
    parked.forEach(visitor);
  }

  List<Participant> toList() {
    List<Participant> participants = new ArrayList<>();
    forEach(participants::add);
    return participants;
  }

  /** Reads the states of up to {@code limit} live threads, and assumes that others are runnable. */
  FlushPolicy.BlockerState scanThreadStates(int limit) {
    flushBlocker = null;
    int remaining = limit;
    for (Participant current = active.getFirst(), next; current != null; current = next) {
      next = current.getNext();
      if (!removeIfTerminated(current)
          && (remaining-- == 0 || current.getThreadState() == Thread.State.RUNNABLE)) {
        flushBlocker = current;
        return FlushPolicy.BlockerState.RUNNABLE;
      }
    }
    // Terminated subtasks are gone only now; a parent that has none left is not joining any.
    FlushPolicy.BlockerState strongest = FlushPolicy.BlockerState.NONE;
    for (Participant current = active.getFirst(); current != null; current = current.getNext()) {
      FlushPolicy.BlockerState state = classify(current);
      if (state == FlushPolicy.BlockerState.RUNNABLE) {
        flushBlocker = current;
        return state;
      }
      strongest = state == FlushPolicy.BlockerState.BLOCKED ? state : strongest;
    }
    return createdThreadCount.get() - resolvedThreadCount > ignoredThreadCount
        ? FlushPolicy.BlockerState.UNREGISTERED
        : strongest;
  }

  String describeFlushBlocker() {
    for (Participant current = active.getFirst(); current != null; current = current.getNext()) {
      if (flushBlocker == null
          ? classify(current) != FlushPolicy.BlockerState.NONE
          : current == flushBlocker) {
        return current.toString();
      }
    }
    return "a thread that was started and has not loaded";
  }

  private boolean removeIfTerminated(Participant participant) {
    Participant.Kind kind = participant.getKind();
    if ((kind == Participant.Kind.SUBTASK || kind == Participant.Kind.FACTORY_THREAD)
        && participant.getThreadState() == Thread.State.TERMINATED) {
      remove(participant);
      return true;
    }
    return false;
  }

  private static FlushPolicy.BlockerState classify(Participant participant) {
    Thread.State state = participant.getThreadState();
    if (state == Thread.State.RUNNABLE || state == Thread.State.TERMINATED) {
      return FlushPolicy.BlockerState.RUNNABLE; // A terminated thread may have woken its parent.
    }
    Object blocker = participant.getBlocker();
    if (participant.getKind() == Participant.Kind.CALL
        || participant.isInCall()
        || blocker instanceof Completion) {
      return FlushPolicy.BlockerState.NONE; // It waits for its backend, or in a nested scope.
    }
    ThreadTreeNode node = participant.getTreeNode();
    boolean joining =
        node != null
            && node.hasLiveDescendants()
            && (state == Thread.State.WAITING
                || (state == Thread.State.TIMED_WAITING && blocker != null));
    return joining ? FlushPolicy.BlockerState.NONE : FlushPolicy.BlockerState.BLOCKED;
  }
}
