package dev.batten.benchmarks.report;

import java.util.List;

/**
 * A row of the README's table.
 *
 * @param title describes the workload to a reader who has not seen the report
 * @param comparisonIds the rows of the report whose ratios it shows, in order
 */
public record Headline(String title, String alternative, List<String> comparisonIds) {

  public static Headline of(String title, String alternative, String... comparisonIds) {
    return new Headline(title, alternative, List.of(comparisonIds));
  }
}
