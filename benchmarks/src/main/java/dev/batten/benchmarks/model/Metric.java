package dev.batten.benchmarks.model;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.NumberFormat;
import java.util.Locale;

/** The quantity that a row reports and compares. */
public enum Metric {
  THROUGHPUT,
  MEDIAN_LATENCY,
  TAIL_LATENCY,
  MAX_LATENCY,
  CALLS,
  CPU_PER_LOAD,
  OPTIMAL_RUNS,
  HEAP,
  IDLE_CPU;

  boolean isHigherBetter() {
    return this == THROUGHPUT || this == OPTIMAL_RUNS;
  }

  /** Returns the metric's value, in the unit that {@link #format} shows. */
  public double getValue(CaseResult result) {
    return switch (this) {
      case THROUGHPUT -> result.getThroughput();
      case MEDIAN_LATENCY -> 1e3 * result.getMedian(sample -> sample.latency().p50Seconds());
      case TAIL_LATENCY -> 1e3 * result.getMedian(sample -> sample.latency().p99Seconds());
      case MAX_LATENCY -> 1e3 * result.getMaximum(sample -> sample.latency().maxSeconds());
      case CALLS -> result.getMeanPerRequest(Sample::callCount);
      case CPU_PER_LOAD ->
          1e9
              * result.getMeanPerRequest(sample -> sample.timing().cpuSeconds())
              / result.benchmarkCase().loadCount();
      case OPTIMAL_RUNS -> 100 * result.getMeanPerRequest(Sample::probeValue);
      case HEAP -> result.getMeanPerRequest(Sample::probeValue);
      case IDLE_CPU ->
          100
              * result.getSum(sample -> sample.timing().cpuSeconds())
              / result.getSum(sample -> sample.timing().elapsedSeconds());
    };
  }

  /** Returns the value with its unit, and its spread or sample size where it has one. */
  public String format(CaseResult result) {
    double value = getValue(result);
    return switch (this) {
      case THROUGHPUT ->
          formatNumber(value, 3) + "/s ±" + Math.round(100 * result.getSpread()) + "%";
      case MEDIAN_LATENCY, TAIL_LATENCY, MAX_LATENCY -> formatNumber(value, 3) + " ms";
      case CALLS -> formatNumber(value, 3);
      case CPU_PER_LOAD -> formatNumber(value, 3) + " ns";
      case OPTIMAL_RUNS ->
          formatNumber(value, 4) + "% of " + formatNumber(result.getSum(Sample::requestCount), 9);
      case HEAP -> formatNumber(value, 4) + " B";
      case IDLE_CPU -> formatNumber(value, 2) + "%";
    };
  }

  /** Rounds {@code value} to {@code significantDigits}, and groups thousands. */
  public static String formatNumber(double value, int significantDigits) {
    if (!Double.isFinite(value)) {
      return "?";
    }
    var format = NumberFormat.getInstance(Locale.US);
    format.setMaximumFractionDigits(4);
    return format.format(BigDecimal.valueOf(value).round(new MathContext(significantDigits)));
  }
}
