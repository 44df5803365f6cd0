package dev.batten.internal.scope;

import dev.batten.internal.util.Strings;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lets a limited number of participants run at a time, in FIFO order: one in a serial scope, or
 * {@code maxConcurrentTasks} tasks in a parallel one. A participant stops counting while it is
 * parked in the runtime. Guarded by the scope's lock.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
public final class RunQueue {
  private final int maxRunningCount;
  private final Deque<Participant> queue = new ArrayDeque<>();

  /** Has fewer elements than the maximum only if the queue is empty. */
  private final Set<Participant> running = Collections.newSetFromMap(new IdentityHashMap<>(2));

  /** The completions that have been polled since a participant was last scheduled. */
  private final Set<Completion> polledCompletions = new HashSet<>();

  RunQueue(int maxRunningCount) {
    this.maxRunningCount = maxRunningCount;
  }

  /** Returns the exception for a thread that the runtime did not start and so cannot schedule. */
  public static IllegalStateException newExternalThreadException() {
    return new IllegalStateException(
        "A serial scope runs only the threads that Batten starts for it, but "
            + Strings.escapeControlCharacters(Thread.currentThread().toString())
            + " would add another. Use BatchScope.map or fork here, instead of"
            + " StructuredTaskScope or an executor. A scope in a transaction is always serial.");
  }

  boolean isIdle() {
    return running.isEmpty();
  }

  boolean isRunning(Participant participant) {
    return running.contains(participant);
  }

  /** Returns the running participant of a serial scope, or null. */
  @Nullable Participant getRunning() {
    return running.isEmpty() ? null : running.iterator().next();
  }

  void addRunning(Participant participant) {
    running.add(participant);
  }

  boolean hasQueuedParticipants() {
    return !queue.isEmpty();
  }

  /** Queues the participant: last, or first if it continues a running participant's work. */
  void enqueue(Participant participant, boolean runsNext) {
    participant.markQueued();
    if (runsNext) {
      queue.addFirst(participant);
    } else {
      queue.addLast(participant);
    }
    if (running.size() < maxRunningCount) {
      scheduleNext();
    }
  }

  /** Lets the next participant run, if {@code participant} was running. */
  void release(Participant participant) {
    if (running.remove(participant)) {
      scheduleNext();
    }
  }

  /** Returns whether {@code completion} has been polled before with nothing scheduled since. */
  boolean recordPoll(Completion completion) {
    return !polledCompletions.add(completion);
  }

  private void scheduleNext() {
    polledCompletions.clear();
    Participant next = queue.poll();
    if (next != null) {
      running.add(next);
      next.signal();
    }
  }
}
