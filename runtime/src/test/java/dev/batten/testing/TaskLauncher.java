package dev.batten.testing;

import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;

import dev.batten.BatchScope;
import dev.batten.Pending;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.StructuredTaskScope.Joiner;
import java.util.concurrent.StructuredTaskScope.Subtask;
import java.util.concurrent.ThreadFactory;

/** The ways to run a task per item in the current scope. */
public enum TaskLauncher {
  MAP,
  FORK,
  EXECUTOR,
  STRUCTURED,
  /** A {@code StructuredTaskScope} that knows nothing of Batten. */
  PLAIN;

  /**
   * Returns options under which the number of calls is ideal. A plain subtask that has not loaded
   * yet is only waited for during the grace period, so there every subtask must load.
   */
  public BatchScope.Options options() {
    return this == PLAIN ? CHECKPOINT_ONLY : NO_WINDOW;
  }

  public <R> List<R> mapInNewScope(int count, BatchScope.Fn<Integer, R, Exception> task)
      throws Exception {
    return options().call(() -> map(count, task));
  }

  public <R> List<R> map(int count, BatchScope.Fn<Integer, R, Exception> task) throws Exception {
    List<Callable<R>> tasks =
        range(count).stream().<Callable<R>>map(i -> () -> task.apply(i)).toList();
    return switch (this) {
      case MAP -> BatchScope.map(tasks, Callable::call);
      case FORK -> {
        List<Pending<R>> forks = tasks.stream().map(each -> BatchScope.fork(each::call)).toList();
        yield forks.stream().map(Pending::get).toList();
      }
      case EXECUTOR -> {
        try (var executor = Executors.newThreadPerTaskExecutor(BatchScope.threadFactory())) {
          yield executor.invokeAll(tasks).stream().map(Future::resultNow).toList();
        }
      }
      case STRUCTURED -> {
        ThreadFactory threads = BatchScope.threadFactory();
        yield join(
            tasks,
            StructuredTaskScope.open(
                Joiner.awaitAllSuccessfulOrThrow(), config -> config.withThreadFactory(threads)));
      }
      case PLAIN -> join(tasks, StructuredTaskScope.open());
    };
  }

  private static <R> List<R> join(List<Callable<R>> tasks, StructuredTaskScope<R, Void> scope)
      throws InterruptedException {
    try (scope) {
      List<Subtask<R>> subtasks = tasks.stream().map(task -> scope.<R>fork(task)).toList();
      scope.join();
      return subtasks.stream().map(Subtask::get).toList();
    }
  }
}
