package dev.batten.benchmarks.model;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The measurements of one row.
 *
 * @param alternatives the results of those alternatives that were measured
 */
public record ComparisonResult(
    Comparison comparison, CaseResult batten, List<CaseResult> alternatives) {

  /** Selects the results of {@code comparison}. Returns empty if Batten's case has none. */
  public static Optional<ComparisonResult> of(
      Comparison comparison, Map<String, CaseResult> resultsByCaseId) {
    List<CaseResult> alternatives =
        comparison.alternatives().stream()
            .flatMap(alternative -> Stream.ofNullable(resultsByCaseId.get(alternative.getId())))
            .toList();
    return Optional.ofNullable(resultsByCaseId.get(comparison.batten().getId()))
        .map(batten -> new ComparisonResult(comparison, batten, alternatives));
  }

  /** Returns empty if any alternative has no result, since that one might have been the best. */
  public Optional<CaseResult> getBestAlternative() {
    if (alternatives.size() < comparison.alternatives().size()) {
      return Optional.empty();
    }
    Comparator<CaseResult> order = Comparator.comparingDouble(comparison.metric()::getValue);
    return alternatives.stream()
        .max(comparison.metric().isHigherBetter() ? order : order.reversed());
  }

  /** Returns the ratio to the best alternative, oriented so that above 1 favours Batten. */
  public Optional<Double> getRatio() {
    Metric metric = comparison.metric();
    return getBestAlternative()
        .map(best -> metric.getValue(batten) / metric.getValue(best))
        .map(quotient -> metric.isHigherBetter() ? quotient : 1 / quotient);
  }

  public static String formatRatio(double ratio) {
    return Metric.formatNumber(ratio, ratio < 1 ? 2 : 3) + "×";
  }
}
