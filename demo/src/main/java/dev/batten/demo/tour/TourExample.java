package dev.batten.demo.tour;

import dev.batten.BatchScope;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * The examples of the tour, in order. The program of {@code ONE_TICK} is called {@code oneTick}, in
 * Java and in {@code tour.mjs}.
 */
@SuppressWarnings("ImmutableEnumChecker") // The programs are static methods.
enum TourExample {
  ONE_TICK(BatchPrograms::oneTick, "Loads in one tick share a call"),
  PROMISE_ALL(BatchPrograms::promiseAll, "BatchScope.map is Promise.all"),
  AWAIT_LOOP(BatchPrograms::awaitLoop, "A loop that waits for each load breaks the batch"),
  NEVER_AWAITED(BatchPrograms::neverAwaited, "A key with no waiter is dropped"),
  TASK_NEVER_AWAITED(
      BatchPrograms::taskNeverAwaited, "A task with no waiter still ends before its scope"),
  CACHE_HIT(BatchPrograms::cacheHit, "A cache hit returns immediately"),
  SIBLING_FIELDS(BatchPrograms::siblingFields, "Sibling fields of a nested query batch together"),
  SLEEP_FIRST(BatchPrograms::sleepFirst, "A sleep before the load does not split the batch"),
  CHECKPOINT(
      SchedulePrograms::checkpoint, "Checkpoint: tasks that are forked meanwhile join the batch"),
  GRACE(SchedulePrograms::grace, "Grace: a task that is blocked elsewhere delays the flush"),
  GRACE_ENDS(SchedulePrograms::graceEnds, "Grace: a task that stays blocked misses the batch"),
  LINGER(SchedulePrograms::linger, "Linger: a loader collects keys for a fixed time"),
  MICROTASK_ORDER(SchedulePrograms::microtaskOrder, "A serial scope runs in microtask order"),
  BUSY_TASK(SchedulePrograms::busyTask, "Window: a busy task cannot delay the flush indefinitely"),
  NESTED_SCOPES(StructuredPrograms::nestedScopes, "StructuredTaskScope: nested scopes share calls"),
  FAIL_FAST(StructuredPrograms::failFast, "StructuredTaskScope: a failure cancels the other load"),
  RACE(StructuredPrograms::race, "StructuredTaskScope: the first success wins"),
  TIMEOUT(StructuredPrograms::timeout, "StructuredTaskScope: a timeout cancels the load");

  private static final Pattern WORD_START = Pattern.compile("_(.)");

  private final BatchScope.Task<Object, InterruptedException> program;
  private final String title;

  TourExample(BatchScope.Task<Object, InterruptedException> program, String title) {
    this.program = program;
    this.title = title;
  }

  String getTitle() {
    return title;
  }

  String getProgramName() {
    return WORD_START
        .matcher(name().toLowerCase(Locale.ROOT))
        .replaceAll(match -> match.group(1).toUpperCase(Locale.ROOT));
  }

  /** Runs the program as the body of a new scope. */
  ExampleResult run(BatchScope.Options options) throws InterruptedException {
    var recorder = new CallRecorder();
    Object result = options.listener(recorder).call(program);
    return new ExampleResult(result.toString(), recorder.awaitCalls());
  }
}
