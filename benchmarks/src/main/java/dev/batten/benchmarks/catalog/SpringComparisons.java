package dev.batten.benchmarks.catalog;

import dev.batten.benchmarks.backend.Database;
import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.spring.SpringHandlers;
import dev.batten.benchmarks.workload.Implementation;
import dev.batten.benchmarks.workload.LoadGenerator;
import dev.batten.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.List;

/** The starter's two ways of batching, each beside a loader over the same bulk method. */
final class SpringComparisons {
  private SpringComparisons() {}

  static List<Comparison> create() {
    var factory =
        new ComparisonFactory(
            Section.SPRING,
            BenchmarkGroup.of("Spring", 24)
                .withIterations(15, Duration.ofMillis(300))
                .withFrameworks());
    var workload =
        new Workload<>(Dataset.of(Database.POSTGRES), 100, 1, LoadGenerator.ofVirtualClients(1));
    return List.of(
        factory.compare(
            "spring-batched",
            "A `@Batched` method",
            workload,
            new Implementation<Long>(
                "@Batched", (_, _) -> SpringHandlers.createBatchedMethod(workload)),
            new Implementation<Long>(
                "Loader", (_, _) -> SpringHandlers.createServiceLoader(workload))),
        factory.compare(
            "spring-findById",
            "A JPA repository's `findById`",
            workload,
            new Implementation<Long>("findById", (_, _) -> SpringHandlers.createFindById(workload)),
            new Implementation<Long>(
                "Loader over findAllById",
                (_, _) -> SpringHandlers.createRepositoryLoader(workload))));
  }
}
