package dev.batten.benchmarks.model;

import java.time.Duration;

/**
 * The settings of a forked JVM. All cases of a group share that JVM and its warm-up.
 *
 * @param iterationCount how many times each case is measured
 * @param usesFrameworks whether Spring and Batten's JDBC and Spring modules are on the class path
 */
public record BenchmarkGroup(
    String name,
    Duration warmUpDuration,
    Duration iterationDuration,
    int iterationCount,
    int heapGigabytes,
    boolean usesFrameworks) {

  /** Returns a group that measures each case 9 times for 200 ms, in a heap of 1 GB. */
  public static BenchmarkGroup of(String name, int warmUpSeconds) {
    return new BenchmarkGroup(
        name, Duration.ofSeconds(warmUpSeconds), Duration.ofMillis(200), 9, 1, false);
  }

  public BenchmarkGroup withIterations(int count, Duration duration) {
    return new BenchmarkGroup(name, warmUpDuration, duration, count, heapGigabytes, usesFrameworks);
  }

  public BenchmarkGroup withHeapGigabytes(int gigabytes) {
    return new BenchmarkGroup(
        name, warmUpDuration, iterationDuration, iterationCount, gigabytes, usesFrameworks);
  }

  public BenchmarkGroup withFrameworks() {
    return new BenchmarkGroup(
        name, warmUpDuration, iterationDuration, iterationCount, heapGigabytes, true);
  }
}
