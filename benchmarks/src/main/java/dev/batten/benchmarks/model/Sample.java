package dev.batten.benchmarks.model;

import com.sun.management.OperatingSystemMXBean;
import dev.batten.BatchScope;
import java.lang.management.ManagementFactory;
import org.HdrHistogram.Histogram;

/**
 * The result of one iteration of a benchmark case.
 *
 * @param callCount backend calls or SQL statements, over all requests
 * @param probeValue a probe's own quantity, such as retained bytes, summed over all requests
 */
public record Sample(
    double requestCount, Timing timing, Latency latency, double callCount, double probeValue) {

  /** The wall-clock time of an iteration, and the CPU time that the process used meanwhile. */
  public record Timing(double elapsedSeconds, double cpuSeconds) {
    public static final Timing NONE = new Timing(0, 0);

    /** Runs {@code action} and returns the time that it took. */
    public static Timing measure(BatchScope.Action<Exception> action) throws Exception {
      var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
      long startCpuNanos = system.getProcessCpuTime();
      long startNanos = System.nanoTime();
      action.run();
      return new Timing(
          (System.nanoTime() - startNanos) / 1e9,
          (system.getProcessCpuTime() - startCpuNanos) / 1e9);
    }
  }

  /** The distribution of request latency within an iteration. */
  public record Latency(double p50Seconds, double p99Seconds, double maxSeconds) {
    public static final Latency NONE = new Latency(0, 0, 0);
  }

  /** Returns a sample with one request for each entry of {@code latencyNanos}. */
  public static Sample of(Timing timing, Histogram latencyNanos) {
    var latency =
        new Latency(
            latencyNanos.getValueAtPercentile(50) / 1e9,
            latencyNanos.getValueAtPercentile(99) / 1e9,
            latencyNanos.getMaxValue() / 1e9);
    return new Sample((double) latencyNanos.getTotalCount(), timing, latency, 0, 0);
  }

  public Sample withCallCount(long count) {
    return new Sample(requestCount, timing, latency, (double) count, probeValue);
  }

  public Sample withProbeValue(long value) {
    return new Sample(requestCount, timing, latency, callCount, (double) value);
  }
}
