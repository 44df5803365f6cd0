package dev.batten.benchmarks.catalog;

import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Measurement;
import dev.batten.benchmarks.model.Metric;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.probe.IdleCpuProbe;
import dev.batten.benchmarks.probe.OptimalBatchingProbe;
import dev.batten.benchmarks.probe.ParkedHeapProbe;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Measurements of Batten alone: heap, idle CPU, and batching in a plain StructuredTaskScope. */
final class ResourceComparisons {
  private static final BenchmarkGroup HEAP_GROUP =
      BenchmarkGroup.of("heap", 3)
          .withIterations(1, ParkedHeapProbe.FULL_DURATION)
          .withHeapGigabytes(4);
  private static final BenchmarkGroup IDLE_GROUP =
      BenchmarkGroup.of("idle CPU", 0).withIterations(1, Duration.ofSeconds(3));
  private static final BenchmarkGroup OPTIMAL_GROUP =
      BenchmarkGroup.of("optimal batching", 2).withIterations(1, Duration.ofSeconds(1));

  private ResourceComparisons() {}

  static List<Comparison> create() {
    List<Comparison> rows = new ArrayList<>();
    rows.add(
        createRow(
            "heap",
            "Heap per load, 100,000 parked",
            HEAP_GROUP,
            new ParkedHeapProbe(),
            Metric.HEAP));
    String idleTitle = "CPU of one core, 1,000 scopes with a sleeping task";
    rows.add(createRow("idle", idleTitle, IDLE_GROUP, new IdleCpuProbe(false), Metric.IDLE_CPU));
    rows.add(
        createRow(
            "idle-long-grace",
            idleTitle + " and a queued load",
            IDLE_GROUP,
            new IdleCpuProbe(true),
            Metric.IDLE_CPU));
    for (var taskTree : OptimalBatchingProbe.TaskTree.values()) {
      rows.add(
          createRow(
              "optimal-" + taskTree.name().toLowerCase(Locale.ROOT),
              "Runs with one call per round, 64 scopes of " + taskTree.getLabel(),
              OPTIMAL_GROUP,
              new OptimalBatchingProbe(taskTree, 64),
              Metric.OPTIMAL_RUNS));
    }
    return rows;
  }

  private static Comparison createRow(
      String id, String title, BenchmarkGroup group, Measurement probe, Metric metric) {
    return Section.RESOURCES
        .compare(id, title, new BenchmarkCase(group, "Batten", id, 0, probe))
        .withMetric(metric);
  }
}
