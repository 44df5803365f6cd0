package dev.batten.benchmarks.catalog;

import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Metric;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.workload.Implementation;
import dev.batten.benchmarks.workload.Workload;

/** Creates the rows of one section whose cases run in one JVM. */
record ComparisonFactory(Section section, BenchmarkGroup group) {

  /** Returns a row that compares the throughput of implementations on {@code workload}. */
  @SafeVarargs
  final <K> Comparison compare(
      String id,
      String title,
      Workload<K> workload,
      Implementation<K> batten,
      Implementation<K>... alternatives) {
    var cases = new BenchmarkCase[alternatives.length];
    for (int i = 0; i < cases.length; i++) {
      cases[i] = alternatives[i].createCase(group, workload);
    }
    return section.compare(id, title, batten.createCase(group, workload), cases);
  }

  /** Returns, for example, "1 key" or "1,000 keys". */
  static String formatCount(int count, String noun) {
    return Metric.formatNumber(count, 9) + " " + noun + (count == 1 ? "" : "s");
  }
}
