package dev.batten.benchmarks.model;

import java.util.List;
import java.util.stream.Stream;

/**
 * A row of the report: Batten against zero or more alternatives.
 *
 * @param inDefaultRun whether the row runs without {@code --full}
 */
public record Comparison(
    Section section,
    String id,
    String title,
    Metric metric,
    BenchmarkCase batten,
    List<BenchmarkCase> alternatives,
    boolean inDefaultRun) {

  public Comparison withMetric(Metric newMetric) {
    return new Comparison(section, id, title, newMetric, batten, alternatives, inDefaultRun);
  }

  public Comparison excludeFromDefaultRun() {
    return new Comparison(section, id, title, metric, batten, alternatives, false);
  }

  public Stream<BenchmarkCase> streamCases() {
    return Stream.concat(Stream.of(batten), alternatives.stream());
  }
}
