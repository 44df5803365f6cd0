package dev.batten.stress;

import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.Pending;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.StructuredTaskScope.Joiner;
import java.util.concurrent.StructuredTaskScope.Subtask;
import java.util.concurrent.atomic.LongAdder;

/** Runs programs on Batten, and compares their outcomes with the {@link Oracle}'s. Thread-safe. */
final class ProgramExecutor implements AutoCloseable {
  private static final Duration ONE_HOUR = Duration.ofHours(1);

  /** The scope and the tenant of a step. */
  private record ExecutionContext(ScopeInvariantChecker scope, int tenant) {
    Identity getIdentity() {
      return scope.getProgram().identity();
    }

    Key newKey(int input) {
      return new Key(Oracle.toId(input), tenant, scope);
    }
  }

  private final Backend backend = new Backend();
  private final WriteExecutor writes = new WriteExecutor();
  private final QueryExecutor queries = new QueryExecutor();
  private final LongAdder scopeCount = new LongAdder();
  private final ScheduledExecutorService interruptTimer;
  private final Queue<String> violations;

  /** Creates an executor that adds a description of each violated invariant to the queue. */
  ProgramExecutor(ScheduledExecutorService interruptTimer, Queue<String> violations)
      throws SQLException {
    this.interruptTimer = interruptTimer;
    this.violations = violations;
  }

  /** Returns the number of scopes opened, nested ones included. */
  long getScopeCount() {
    return scopeCount.sum();
  }

  void checkProgram(Program program) throws Exception {
    var root =
        new ExecutionContext(
            new ScopeInvariantChecker(program, violations, null), program.getTenant());
    BatchScope.Options options = program.identity().declareIn(newOptions(program.schedule()));
    int input = program.getInput();
    Callable<Integer> scope = () -> runInScope(options, false, program.body(), input, root);
    checkOutcome(
        () -> program.identity().callAs(root.tenant(), scope), program.body(), input, root);
    root.scope().require(!Thread.interrupted(), "the scope left its caller interrupted");
  }

  /**
   * Checks, while no program runs, that the earlier ones have released everything they acquired.
   */
  void checkResources() throws InterruptedException, SQLException {
    var probe = new Program(0, Program.Schedule.GRACE, Identity.SCOPED_VALUE, new Step.Fail(false));
    var checker = new ScopeInvariantChecker(probe, violations, null);
    backend.checkPermits(checker);
    queries.checkConnections(checker);
  }

  @Override
  public void close() throws SQLException {
    queries.close();
  }

  private static BatchScope.Options newOptions(Program.Schedule schedule) {
    return switch (schedule) {
      case CHECKPOINT -> BatchScope.options().window(ONE_HOUR).grace(ONE_HOUR);
      case SERIAL -> BatchScope.options().serial();
      case GRACE -> BatchScope.options().window(ONE_HOUR);
      case SHORT_WINDOW -> BatchScope.options().window(Duration.ofNanos(50_000));
    };
  }

  private static int checkOutcome(
      Callable<Integer> action, Step step, int input, ExecutionContext context) throws Exception {
    Outcome actual;
    try {
      actual = new Outcome.Value(action.call());
    } catch (InjectedException e) {
      actual = new Outcome.Failure(Set.of(e.getCode()));
    } catch (InjectedError e) {
      actual = new Outcome.Failure(Set.of(e.getCode()));
    }
    Outcome expected = Oracle.evaluate(step, input, context.tenant());
    if (!expected.allows(actual)) {
      context.scope().require(false, "expected " + expected + " but was " + actual + ": " + step);
    }
    return input;
  }

  private int runInScope(
      BatchScope.Options options, boolean hasTimeout, Step body, int input, ExecutionContext outer)
      throws Exception {
    scopeCount.increment();
    var scope = new ScopeInvariantChecker(outer.scope().getProgram(), violations, outer.scope());
    if (hasTimeout) {
      scope.allowDetachment();
    }
    var context = new ExecutionContext(scope, outer.tenant());
    try {
      return options.call(newTask(context, () -> runStep(body, input, context))::call);
    } finally {
      scope.checkAtEnd();
    }
  }

  private static Callable<Integer> newTask(ExecutionContext context, Callable<Integer> body) {
    return () -> {
      try {
        return context.scope().runTask(body);
      } catch (Exception | InjectedError e) {
        context.scope().recordCancelledLoad(); // The failure cancels the task's siblings.
        throw e;
      }
    };
  }

  private int runStep(Step step, int input, ExecutionContext context) throws Exception {
    context
        .scope()
        .require(Identity.getTenant() == context.tenant(), "a task ran as another tenant");
    return switch (step) {
      case Step.Read read -> runRead(read, input, context);
      case Step.Write write -> writes.execute(write, context.newKey(input));
      case Step.Query(var nestedSteps) ->
          Oracle.combineValues(
              queries.execute(Oracle.toId(input), () -> runSteps(nestedSteps, input, context)));
      case Step.Refresh(var table) -> {
        Key key = context.newKey(input);
        context.scope().recordInvalidation(table, key.id());
        backend.getLoader(table).invalidate(key);
        yield runRead(new Step.Read(table, Step.Access.LOAD, 1), input, context);
      }
      case Step.Chain(var first, var second) ->
          runStep(second, runStep(first, input, context), context);
      case Step.Parallel parallel -> Oracle.combineValues(runParallel(parallel, input, context));
      case Step.Nested(var body) -> runInScope(BatchScope.options(), false, body, input, context);
      case Step.AsTenant(int tenant, var body) ->
          context
              .getIdentity()
              .callAs(
                  tenant,
                  () -> runStep(body, input, new ExecutionContext(context.scope(), tenant)));
      case Step.Sleep(var duration, var body) -> {
        context
            .scope()
            .runSerially(() -> {
              Thread.sleep(duration);
              return true;
            });
        yield runStep(body, input, context);
      }
      case Step.Fail(boolean error) when error -> throw new InjectedError(input);
      case Step.Fail _ -> throw new InjectedException(input);
      case Step.Recover(var body) -> {
        try {
          yield runStep(body, input, context);
        } catch (InjectedException | InjectedError _) {
          yield input;
        }
      }
      case Step.Interrupt interrupt ->
          Interrupter.callAsTarget(() -> runWithInterrupt(interrupt, input, context));
      case Step.Timeout(var timeout, var body) -> {
        BatchScope.Options options = BatchScope.options().timeout(timeout);
        try {
          yield checkOutcome(
              () -> runInScope(options, true, body, input, context), body, input, context);
        } catch (BatchTimeoutException _) {
          yield input;
        }
      }
    };
  }

  private List<Integer> runSteps(List<Step> steps, int input, ExecutionContext context)
      throws Exception {
    var values = new ArrayList<Integer>();
    for (Step step : steps) {
      values.add(runStep(step, input, context));
    }
    return values;
  }

  private int runRead(Step.Read read, int input, ExecutionContext context)
      throws InjectedException {
    return new ReadExecutor(backend.getLoader(read.table()), read, context.scope())
        .execute(input, context.tenant());
  }

  private int runWithInterrupt(Step.Interrupt step, int input, ExecutionContext context)
      throws Exception {
    context.scope().allowDetachment();
    var interrupter = new Interrupter(interruptTimer, step.delay());
    try (interrupter) {
      checkOutcome(() -> runStep(step.body(), input, context), step.body(), input, context);
    } catch (CancellationException | InterruptedException e) {
      if (!interrupter.hasFired()) {
        throw e;
      }
      context.scope().recordCancelledLoad();
    }
    return input;
  }

  private List<Integer> runParallel(Step.Parallel parallel, int input, ExecutionContext context)
      throws Exception {
    var tasks = new ArrayList<Callable<Integer>>();
    for (Step branch : parallel.branches()) {
      int branchInput = input + tasks.size();
      Callable<Integer> body =
          parallel.spawn() == Step.Spawn.STRUCTURED
              ? () -> runInPlainSubtask(branch, branchInput, context)
              : () -> runStep(branch, branchInput, context);
      tasks.add(newTask(context, body));
    }
    return switch (parallel.spawn()) {
      case MAP -> BatchScope.map(tasks, Callable::call);
      case FORK -> forkAll(tasks);
      case THREAD_FACTORY ->
          joinAll(
              StructuredTaskScope.open(
                  Joiner.awaitAllSuccessfulOrThrow(),
                  config -> config.withThreadFactory(BatchScope.threadFactory())),
              tasks,
              context);
      case STRUCTURED -> joinAll(StructuredTaskScope.open(), tasks, context);
    };
  }

  /**
   * Batten does not start a plain subtask's thread, so it cannot set a {@code ThreadLocal} there. A
   * read must get its parent's tenant regardless; for other steps the program sets it.
   */
  private int runInPlainSubtask(Step step, int input, ExecutionContext context) throws Exception {
    return step instanceof Step.Read read
        ? runRead(read, input, context)
        : context.getIdentity().callAs(context.tenant(), () -> runStep(step, input, context));
  }

  /**
   * Each fork returns its failure as a value. Otherwise a fork whose reader was cancelled would
   * fail the scope, which the oracle cannot predict.
   */
  private static List<Integer> forkAll(List<Callable<Integer>> tasks) throws Exception {
    var forks = new ArrayList<Pending<FutureTask<Integer>>>();
    for (Callable<Integer> task : tasks) {
      var result = new FutureTask<>(task);
      forks.add(
          BatchScope.fork(() -> {
            result.run();
            return result;
          }));
    }
    var values = new ArrayList<Integer>();
    try {
      for (var fork : forks) {
        values.add(fork.get().get());
      }
    } catch (ExecutionException e) {
      throw unwrapCause(e);
    }
    return values;
  }

  /** A {@code StructuredTaskScope} interrupts its subtasks when one fails. */
  private static List<Integer> joinAll(
      StructuredTaskScope<Integer, Void> threads,
      List<Callable<Integer>> tasks,
      ExecutionContext context)
      throws Exception {
    context.scope().allowDetachment();
    try (threads) {
      List<Subtask<Integer>> subtasks =
          tasks.stream().map(task -> threads.fork(() -> Interrupter.callAsTarget(task))).toList();
      threads.join();
      return subtasks.stream().map(Subtask::get).toList();
    } catch (StructuredTaskScope.FailedException e) {
      throw unwrapCause(e);
    }
  }

  /** Returns the wrapper's cause, or throws it if it is an error. */
  private static Exception unwrapCause(Exception wrapper) {
    if (wrapper.getCause() instanceof Error error) {
      throw error;
    }
    return wrapper.getCause() instanceof Exception cause ? cause : wrapper;
  }
}
