package dev.batten.benchmarks.catalog;

import static dev.batten.benchmarks.workload.LoadGenerator.ofVirtualClients;

import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.handler.GraphQlHandlers;
import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Metric;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.workload.Implementation;
import dev.batten.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** One GraphQL query under Batten's two kinds of fetcher, and under each dispatch strategy. */
final class GraphQlComparisons {
  private static final BenchmarkGroup GROUP = BenchmarkGroup.of("GraphQL", 18);
  private static final BenchmarkGroup SATURATION_GROUP =
      BenchmarkGroup.of("GraphQL, saturated", 8).withIterations(1, Duration.ofSeconds(6));

  private static final Implementation<Long> BLOCKING =
      new Implementation<>("blocking fetchers", GraphQlHandlers::createBlocking);
  private static final Implementation<Long> LOADER_FETCHER =
      new Implementation<>("LoaderFetcher", GraphQlHandlers::createLoaderFetcher);

  private GraphQlComparisons() {}

  static List<Comparison> create() {
    var inMemory = InMemoryComparisons.createWorkload(100, 3);
    var small = DatabaseComparisons.createWorkload(5, ofVirtualClients(64));
    var large = DatabaseComparisons.createWorkload(100, ofVirtualClients(64));
    String database = "PostgreSQL, shared, 64 clients, ";
    return List.of(
        compare("gql-blocking", "In-memory, 100 items", inMemory, BLOCKING),
        compare("gql-fetcher", "In-memory, 100 items", inMemory, LOADER_FETCHER),
        compare("gql-pg-blocking-5", database + "5 items", small, BLOCKING).excludeFromDefaultRun(),
        compare("gql-pg-blocking-100", database + "100 items", large, BLOCKING),
        compare("gql-pg-fetcher-100", database + "100 items", large, LOADER_FETCHER),
        compareSaturated());
  }

  private static Comparison compare(
      String id, String title, Workload<Long> workload, Implementation<Long> batten) {
    return Section.GRAPHQL.compare(
        id,
        title + ", " + batten.name(),
        batten.createCase(GROUP, workload),
        Stream.of(GraphQlHandlers.DispatchStrategy.values())
            .map(strategy -> createImplementation(strategy).createCase(GROUP, workload))
            .toArray(BenchmarkCase[]::new));
  }

  private static Comparison compareSaturated() {
    return new ComparisonFactory(Section.LATENCY, SATURATION_GROUP)
        .compare(
            "latency-saturated",
            "Maximum: GraphQL in-memory, 5 items, 64 clients, blocking fetchers",
            new Workload<>(Dataset.LONGS, 5, 3, ofVirtualClients(64)),
            BLOCKING,
            new Implementation<Long>(
                "no loader, a thread per field", GraphQlHandlers::createUnbatched))
        .withMetric(Metric.MAX_LATENCY);
  }

  private static Implementation<Long> createImplementation(
      GraphQlHandlers.DispatchStrategy strategy) {
    return new Implementation<>("java-dataloader, " + strategy.getLabel(), strategy::createHandler);
  }
}
