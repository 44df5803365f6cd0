package dev.batten.stress;

import java.time.Duration;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.stream.Stream;
import javax.management.JMException;

/**
 * The memory and threads that the JVM retains while no scope is open.
 *
 * @param platformThreadCount not counting the JDK's carriers, whose number varies
 * @param virtualThreadCount those still reachable, terminated or not
 * @param userObjectCount keys, rows and the checkers that they reference
 */
record Footprint(
    long heapBytes, long platformThreadCount, long virtualThreadCount, long userObjectCount) {
  /** Over the full soak, less than one byte for every five scopes. */
  private static final long HEAP_TOLERANCE_BYTES = 512 * 1024;

  private static final long THREAD_COUNT_TOLERANCE = 4;

  /** Just after a scope ends, its threads may still be exiting and its detached calls running. */
  private static final Duration STABILIZATION_TIMEOUT = Duration.ofSeconds(15);

  /** Measures repeatedly, until no scope's objects are reachable or the timeout has expired. */
  static Footprint measureWhenStable() throws JMException, InterruptedException {
    long deadlineNanos = System.nanoTime() + STABILIZATION_TIMEOUT.toNanos();
    while (true) {
      Footprint current = measureOnce();
      if (current.isClean() || System.nanoTime() - deadlineNanos > 0) {
        return current;
      }
      Thread.sleep(100);
    }
  }

  private static Footprint measureOnce() throws JMException {
    Jvm.Heap live = Jvm.measureLiveHeap();
    return new Footprint(
        live.bytes(),
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> !(thread instanceof ForkJoinWorkerThread))
            .count(),
        live.getInstanceCount("java.lang.VirtualThread"),
        Stream.of(Key.class, Row.class, ScopeInvariantChecker.class)
            .mapToLong(type -> live.getInstanceCount(type.getName()))
            .sum());
  }

  private boolean isClean() {
    return userObjectCount == 0 && virtualThreadCount <= THREAD_COUNT_TOLERANCE;
  }

  /** Throws if a scope's objects are reachable, or if the JVM has grown since the baseline. */
  void checkNoGrowthSince(Footprint baseline) {
    if (!isClean()
        || heapBytes > baseline.heapBytes + HEAP_TOLERANCE_BYTES
        || platformThreadCount > baseline.platformThreadCount + THREAD_COUNT_TOLERANCE) {
      throw new AssertionError(
          "Leak: the baseline was " + baseline + ", and the footprint is " + this);
    }
  }
}
