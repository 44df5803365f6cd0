package dev.batten.demo.data;

import dev.batten.BatchScope;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;

/** What a task returned, how long it took, and the lookups by key that it sent. */
public record Measurement<T>(T result, long elapsedMillis, List<Query> queries) {
  private static final int RUN_COUNT = 5;
  private static final Duration WARM_UP_WINDOW = Duration.ofMinutes(1);

  /**
   * Repeats {@code task} until {@code warmUp} has elapsed, then returns the median of five runs. If
   * {@code warmUp} is zero, it runs the task only once.
   */
  public static <T> Measurement<T> run(Database db, Duration warmUp, Callable<T> task)
      throws Exception {
    if (warmUp.isZero()) {
      return runOnce(db, task);
    }
    warmUp(warmUp, task);
    List<Measurement<T>> runs = new ArrayList<>();
    for (int i = 0; i < RUN_COUNT; i++) {
      runs.add(runOnce(db, task));
    }
    runs.sort(Comparator.comparingLong(Measurement::elapsedMillis));
    return runs.get(RUN_COUNT / 2);
  }

  /** Interpreted code can outlast the default window, which would log a misleading warning. */
  private static void warmUp(Duration duration, Callable<?> task) throws Exception {
    Runnable defaultsRestorer = BatchScope.options().window(WARM_UP_WINDOW).installAsDefault();
    try {
      long deadlineNanos = System.nanoTime() + duration.toNanos();
      do {
        task.call();
      } while (System.nanoTime() - deadlineNanos < 0);
    } finally {
      defaultsRestorer.run();
    }
  }

  private static <T> Measurement<T> runOnce(Database db, Callable<T> task) throws Exception {
    db.drainQueries();
    long startNanos = System.nanoTime();
    T result = task.call();
    long elapsedMillis = Duration.ofNanos(System.nanoTime() - startNanos).toMillis();
    return new Measurement<>(result, elapsedMillis, db.drainQueries());
  }

  public double getKeysPerQuery() {
    return queries.stream().mapToInt(Query::keyCount).average().orElse(0);
  }
}
