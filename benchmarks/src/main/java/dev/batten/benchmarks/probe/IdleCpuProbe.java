package dev.batten.benchmarks.probe;

import static java.util.stream.Collectors.toMap;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.model.Measurement;
import dev.batten.benchmarks.model.Sample;
import dev.batten.benchmarks.workload.LoadGenerator;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/**
 * Measures CPU time while each of 1,000 scopes has one task that has loaded and one in a timed
 * wait. It counts only Java threads, since the JIT compiler's would dominate the first seconds.
 *
 * @param longGrace whether the grace period and the window are an hour, so that the load stays
 *     queued for the whole measurement
 */
public record IdleCpuProbe(boolean longGrace) implements Measurement {
  private static final int SCOPE_COUNT = 1_000;
  private static final Duration HOUR = Duration.ofHours(1);

  @Override
  public Sample measure(Duration duration) throws Exception {
    var options = longGrace ? BatchScope.options().window(HOUR).grace(HOUR) : BatchScope.options();
    Backend<Long> backend = Dataset.LONGS.backendFactory().get();
    Loader<Long, Long> loader = Loader.of(backend);
    var started = new CountDownLatch(2 * SCOPE_COUNT);
    var measured = new CountDownLatch(1);
    BatchScope.Fn<Boolean, Object, InterruptedException> task =
        sleeps -> {
          started.countDown();
          return sleeps
              ? measured.await(1, TimeUnit.DAYS)
              : OptimalBatchingProbe.loadAndVerify(loader, 1, 1);
        };
    List<Future<?>> scopes = new ArrayList<>();
    for (int i = 0; i < SCOPE_COUNT; i++) {
      scopes.add(
          LoadGenerator.startTask(
              Thread.ofVirtual(), () -> options.map(List.of(true, false), task)));
    }
    started.await();
    Thread.sleep(duration.dividedBy(10)); // Lets the last loads park.
    Map<Long, Long> initialCpuNanos = getCpuNanosByThreadId();
    double elapsedSeconds = Sample.Timing.measure(() -> Thread.sleep(duration)).elapsedSeconds();
    long cpuNanos =
        getCpuNanosByThreadId().entrySet().stream()
            .mapToLong(thread ->
                Math.max(0, thread.getValue() - initialCpuNanos.getOrDefault(thread.getKey(), 0L)))
            .sum();

    measured.countDown();
    for (var scope : scopes) {
      scope.get();
    }
    var timing = new Sample.Timing(elapsedSeconds, cpuNanos / 1e9);
    return new Sample(SCOPE_COUNT, timing, Sample.Latency.NONE, 0, 0)
        .withCallCount(backend.getCallCount());
  }

  private static Map<Long, Long> getCpuNanosByThreadId() {
    var threads = ManagementFactory.getThreadMXBean();
    return LongStream.of(threads.getAllThreadIds())
        .boxed()
        .collect(toMap(id -> id, threads::getThreadCpuTime));
  }
}
