package dev.batten.stress;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One JVM of the soak. Its main method returns, so a leaked non-daemon thread prevents its exit.
 */
final class SoakWorker {
  /** The last line that a worker prints before it returns. */
  static final String PASSED = "passed";

  private static final int ROUND_COUNT = 10;

  private SoakWorker() {}

  /** Takes the first seed, the number of scopes, and the maximum duration in ISO-8601 format. */
  public static void main(String[] args) throws Exception {
    var seeds = new AtomicLong(Long.parseLong(args[0]));
    long scopeCount = Long.parseLong(args[1]);
    Duration maxRoundDuration = Duration.parse(args[2]).dividedBy(ROUND_COUNT);
    try (var driver = new Driver(seeds::getAndIncrement)) {
      Footprint.measureWhenStable(); // Loads the classes that measuring needs.
      Footprint baseline = null;
      for (int round = 1; round <= ROUND_COUNT; round++) {
        driver.runPrograms(scopeCount * round / ROUND_COUNT, maxRoundDuration);
        Footprint current = Footprint.measureWhenStable();
        baseline = baseline == null ? current : baseline;
        System.out.printf(
            "%,10d scopes, heap %,d KB, %d platform and %d virtual threads, %d user objects%n",
            driver.getScopeCount(),
            current.heapBytes() / 1024,
            current.platformThreadCount(),
            current.virtualThreadCount(),
            current.userObjectCount());
        current.checkNoGrowthSince(baseline);
      }
    }
    System.out.println(PASSED);
  }
}
