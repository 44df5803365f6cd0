package dev.batten;

import dev.batten.internal.monitor.ActiveRecorders;
import dev.batten.internal.trace.HtmlRenderer;
import dev.batten.internal.trace.Statements;
import dev.batten.internal.trace.TextRenderer;
import dev.batten.internal.trace.TraceBuffer;
import dev.batten.internal.trace.TraceFormat;
import dev.batten.internal.trace.TraceWarnings;
import dev.batten.internal.util.Preconditions;
import dev.batten.internal.util.Strings;
import java.util.List;

/**
 * The batch calls and SQL statements that a piece of code caused, for tests and diagnosis.
 *
 * {@snippet :
 * Trace trace = Trace.record(() -> report.render(orders));
 * trace.assertBatched().assertCalls(users, 1);
 * }
 *
 * <p>A trace is immutable and holds no keys or values. It distinguishes loaders by name. Its
 * assertions throw {@link AssertionError}, with the {@linkplain #timeline() timeline} in the
 * message, so they work under any test framework.
 *
 * <p>Memory is bounded. A recording keeps its first 10,000 calls and its first 10,000 statements,
 * each with the exception it threw, if any. Later ones are still counted and analysed. It tracks
 * 1,000 loader names, and 1,000 lines that make one-key calls; an assertion that would need more
 * fails and says so.
 */
public final class Trace {
  private final TraceBuffer.Snapshot callLog;
  private final TraceBuffer.Snapshot statementLog;

  private Trace(TraceBuffer.Snapshot callLog, TraceBuffer.Snapshot statementLog) {
    this.callLog = callLog;
    this.statementLog = statementLog;
  }

  /**
   * Runs the body on the current thread and records what it causes: in its scopes, their tasks and
   * nested scopes, and outside any scope. It opens no scope and changes no batch. Recordings on
   * other threads stay separate, and one inside the body is seen by both.
   *
   * @param <X> the body's checked exception
   * @param body the code to record
   * @return the trace
   * @throws X if the body throws it
   */
  public static <X extends Exception> Trace record(BatchScope.Action<X> body) throws X {
    return record(body, false);
  }

  /**
   * As {@link #record}, for every thread of the JVM while the body runs. Use it where the work
   * moves to a server's or an executor's threads, in tests that do not run concurrently.
   *
   * @param <X> the body's checked exception
   * @param body the code that causes the work and waits for it
   * @return the trace
   * @throws X if the body throws it
   */
  public static <X extends Exception> Trace recordAllThreads(BatchScope.Action<X> body) throws X {
    return record(body, true);
  }

  private static <X extends Exception> Trace record(BatchScope.Action<X> body, boolean allThreads)
      throws X {
    Preconditions.requireNonNull(body, "body");
    Recorder recorder = recorder();
    ActiveRecorders.<X>record(
        recorder,
        allThreads,
        () -> {
          body.run();
          return true;
        });
    return recorder.trace();
  }

  /** {@return an empty recorder, to pass to {@link BatchScope.Options#listener}} */
  public static Recorder recorder() {
    return new Recorder();
  }

  /** A listener that records its events, for code that has no body to wrap. It is thread-safe. */
  public static final class Recorder implements BatchListener {
    private final TraceBuffer calls = new TraceBuffer();
    private final TraceBuffer statements = new TraceBuffer();

    private Recorder() {}

    @Override
    public void onLoad(String loader, int keys, int hits, boolean scopeless) {
      calls.recordLoad(loader, keys, hits, scopeless);
    }

    @Override
    public void onCallStart(BatchEvent call) {
      calls.recordCallStart(call);
    }

    @Override
    public void onCallEnd(BatchEvent call) {
      calls.recordCallEnd(call);
    }

    @Override
    public void onStatement(StatementEvent statement) {
      BatchEvent call = Statements.toCall(statement);
      statements.recordCallStart(call);
      statements.recordCallEnd(call);
    }

    /** {@return the events so far; a call that is still running shows its time until now} */
    public Trace trace() {
      return new Trace(calls.snapshot(), statements.snapshot());
    }
  }

  /** {@return the number of calls of all batch functions} */
  public int calls() {
    return toSaturatedInt(callLog.calls());
  }

  /**
   * Counts one loader's calls.
   *
   * @param loader the loader
   * @return the number of calls of its function
   * @throws IllegalStateException if the recording saw too many loader names to tell
   */
  public int calls(Loader<?, ?> loader) {
    return toSaturatedInt(callLog.getCallCount(loader.name()));
  }

  /** {@return the calls that were kept, in the order in which they started} */
  public List<BatchEvent> batches() {
    return callLog.batches();
  }

  /**
   * Selects one loader's calls.
   *
   * @param loader the loader
   * @return its elements of {@link #batches()}
   */
  public List<BatchEvent> batches(Loader<?, ?> loader) {
    return batches().stream().filter(call -> call.loader().equals(loader.name())).toList();
  }

  /** {@return the statements that {@code batten-jdbc} sent and that were kept, in order} */
  public List<StatementEvent> statements() {
    return statementLog.batches().stream().map(Statements::fromCall).toList();
  }

  /**
   * {@return the batching problems, each with its remedy} They are runs of one-key calls, repeated
   * statements, loads with no scope, and flushes that the window forced.
   */
  public List<String> warnings() {
    return TraceWarnings.find(callLog, statementLog);
  }

  /** {@return plain text: totals for each loader and statement, the first calls, the warnings} */
  public String timeline() {
    return TextRenderer.render(callLog, statementLog);
  }

  /** {@return a self-contained page without scripts, with a lane per loader and a bar per call} */
  public String html() {
    return HtmlRenderer.render(callLog, statementLog);
  }

  /**
   * Asserts the number of calls of all batch functions.
   *
   * @param expected the number
   * @return this trace
   * @throws AssertionError if it differs
   */
  public Trace assertCalls(int expected) {
    return check(
        calls() == requireNonNegative(expected, "expected"),
        "Expected " + TraceFormat.formatCount(expected, "call") + " but saw " + calls());
  }

  /**
   * Asserts the number of calls of one loader's function.
   *
   * @param loader the loader
   * @param expected the number
   * @return this trace
   * @throws AssertionError if it differs
   */
  public Trace assertCalls(Loader<?, ?> loader, int expected) {
    int actual = calls(loader);
    return check(
        actual == requireNonNegative(expected, "expected"),
        "Expected %s of %s but saw %s"
            .formatted(
                TraceFormat.formatCount(expected, "call"),
                Strings.escapeControlCharacters(loader.name()),
                actual));
  }

  /**
   * Asserts an upper bound on the calls of all batch functions.
   *
   * @param limit the bound
   * @return this trace
   * @throws AssertionError if there were more
   */
  public Trace assertCallsAtMost(int limit) {
    return checkAtMost(callLog.calls(), limit, "call");
  }

  /**
   * Asserts an upper bound on the statements that {@code batten-jdbc} sent, merged or not.
   *
   * @param limit the bound
   * @return this trace
   * @throws AssertionError if there were more
   */
  public Trace assertStatementsAtMost(int limit) {
    return checkAtMost(statementLog.calls(), limit, "statement");
  }

  /**
   * Asserts that no line made three or more one-key calls in a row, as a load in a plain loop does,
   * or sent the same statement unmerged that often. Keys that waited together and were separated by
   * a loader's limits are no such run.
   *
   * @return this trace
   * @throws AssertionError if one did, or if the trace recorded no load and no statement
   */
  public Trace assertBatched() {
    check(
        !callLog.loaders().isEmpty() || statementLog.calls() > 0,
        "Expected batches but recorded no load and no statement. If the work runs on a server's or"
            + " an executor's threads, use Trace.recordAllThreads");
    check(statementLog.runs().isEmpty(), "Expected batches but saw a repeated statement");
    check(callLog.runs().isEmpty(), "Expected batches but saw a run of one-key calls");
    return check(
        callLog.trackedAllLines() && statementLog.trackedAllLines(),
        "Too many lines made one-key calls to track them all. Record a smaller piece of code");
  }

  /**
   * Asserts that every load was made in a scope.
   *
   * @return this trace
   * @throws AssertionError if one was not
   */
  public Trace assertNoScopelessLoads() {
    long count = callLog.loaders().stream().mapToLong(TraceBuffer.Totals::scopeless).sum();
    return check(
        count == 0, "Expected no scopeless load but saw " + TraceFormat.formatNumber(count));
  }

  /** Returns the {@linkplain #timeline() timeline}. */
  @Override
  public String toString() {
    return timeline();
  }

  private Trace checkAtMost(long actual, int limit, String noun) {
    return check(
        actual <= requireNonNegative(limit, "limit"),
        "Expected at most " + TraceFormat.formatCount(limit, noun) + " but saw " + actual);
  }

  private Trace check(boolean condition, String message) {
    if (!condition) {
      throw new AssertionError(message + ".\n\n" + timeline());
    }
    return this;
  }

  private static int requireNonNegative(int value, String parameterName) {
    if (value < 0) {
      throw new IllegalArgumentException(parameterName + " must be 0 or more, but was " + value);
    }
    return value;
  }

  private static int toSaturatedInt(long count) {
    return Math.clamp(count, 0, Integer.MAX_VALUE);
  }
}
