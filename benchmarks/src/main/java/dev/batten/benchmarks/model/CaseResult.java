package dev.batten.benchmarks.model;

import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * The iterations of one case. Speeds are medians, which resist noise. Counts are totals, so that a
 * request with too many calls is never discarded as an outlier.
 */
public record CaseResult(BenchmarkCase benchmarkCase, List<Sample> samples) {

  /** Returns the median requests per second. */
  public double getThroughput() {
    return getMedian(CaseResult::computeThroughput);
  }

  /** Returns half the range of the iterations' throughput, as a fraction of the median. */
  public double getSpread() {
    var rates = samples.stream().mapToDouble(CaseResult::computeThroughput).summaryStatistics();
    return (rates.getMax() - rates.getMin()) / 2 / getThroughput();
  }

  double getMedian(ToDoubleFunction<Sample> quantity) {
    double[] sorted = samples.stream().mapToDouble(quantity).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  double getMaximum(ToDoubleFunction<Sample> quantity) {
    return samples.stream().mapToDouble(quantity).max().orElseThrow();
  }

  double getSum(ToDoubleFunction<Sample> quantity) {
    return samples.stream().mapToDouble(quantity).sum();
  }

  double getMeanPerRequest(ToDoubleFunction<Sample> quantity) {
    return getSum(quantity) / getSum(Sample::requestCount);
  }

  private static double computeThroughput(Sample sample) {
    return sample.requestCount() / sample.timing().elapsedSeconds();
  }
}
