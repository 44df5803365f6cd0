package dev.batten.benchmarks.probe;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.model.Measurement;
import dev.batten.benchmarks.model.Sample;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import jdk.management.VirtualThreadSchedulerMXBean;

/**
 * Measures the heap that a load retains while the backend is blocked: thread, stack, task, key and
 * cache entry. An iteration of {@link #FULL_DURATION} or more parks 100,000 loads, and a shorter
 * one proportionally fewer.
 */
public final class ParkedHeapProbe implements Measurement {
  public static final Duration FULL_DURATION = Duration.ofSeconds(10);
  private static final int MAX_LOAD_COUNT = 100_000;
  private static final int MIN_LOAD_COUNT = 1_000;

  @Override
  public Sample measure(Duration duration) throws Exception {
    int loadCount =
        Math.clamp(
            MAX_LOAD_COUNT * duration.toMillis() / FULL_DURATION.toMillis(),
            MIN_LOAD_COUNT,
            MAX_LOAD_COUNT);
    Backend<Long> backend = Dataset.LONGS.backendFactory().get();
    var started = new CountDownLatch(loadCount);
    var backendReleased = new CountDownLatch(1);
    Loader<Long, Long> loader =
        Loader.of(keys -> {
          backendReleased.await();
          return backend.fetch(keys);
        });
    long initialBytes = measureLiveBytes();
    long retainedBytes =
        BatchScope.call(() -> {
          try {
            for (int i = 0; i < loadCount; i++) {
              long key = i;
              var _ =
                  BatchScope.fork(() -> {
                    started.countDown();
                    return OptimalBatchingProbe.loadAndVerify(loader, key, 1);
                  });
            }
            started.await();
            awaitAllParked();
            return measureLiveBytes() - initialBytes;
          } finally {
            backendReleased.countDown();
          }
        });
    return new Sample(loadCount, Sample.Timing.NONE, Sample.Latency.NONE, 0, 0)
        .withCallCount(backend.getCallCount())
        .withProbeValue(retainedBytes);
  }

  private static void awaitAllParked() throws InterruptedException {
    var scheduler = ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);
    while (scheduler.getMountedVirtualThreadCount() + scheduler.getQueuedVirtualThreadCount() > 0) {
      Thread.sleep(10);
    }
  }

  private static long measureLiveBytes() {
    var memory = ManagementFactory.getMemoryMXBean();
    memory.gc();
    return memory.getHeapMemoryUsage().getUsed();
  }
}
