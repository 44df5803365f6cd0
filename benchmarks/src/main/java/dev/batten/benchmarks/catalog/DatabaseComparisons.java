package dev.batten.benchmarks.catalog;

import static dev.batten.benchmarks.catalog.ComparisonFactory.formatCount;
import static dev.batten.benchmarks.catalog.Implementations.FUTURES;
import static dev.batten.benchmarks.catalog.Implementations.LOAD_ALL;
import static dev.batten.benchmarks.catalog.Implementations.LOAD_MANY;
import static dev.batten.benchmarks.catalog.Implementations.MAP;
import static dev.batten.benchmarks.workload.LoadGenerator.ofPlatformClients;
import static dev.batten.benchmarks.workload.LoadGenerator.ofVirtualClients;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.benchmarks.backend.Database;
import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.handler.BattenHandlers;
import dev.batten.benchmarks.handler.DataLoaderHandlers;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Metric;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.workload.Implementation;
import dev.batten.benchmarks.workload.LoadGenerator;
import dev.batten.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Loaders with a hand-written bulk query on PostgreSQL. Every request has three rounds. */
final class DatabaseComparisons {
  private static final BenchmarkGroup LOOPBACK_GROUP = BenchmarkGroup.of("PostgreSQL", 9);

  private static final Implementation<Long> SHARED_MAP =
      new Implementation<>(
          "map, shared",
          (backend, workload) ->
              BattenHandlers.createMap(
                  BatchScope.options(), Loader.builder().shared().build(backend), workload));
  private static final Implementation<Long> TICKER =
      new Implementation<>("java-dataloader, ticker", DataLoaderHandlers::createTicker);

  private DatabaseComparisons() {}

  static List<Comparison> create() {
    List<Comparison> rows = new ArrayList<>();
    addLoopbackRows(rows);
    addRemoteRows(rows);
    addLatencyRows(rows);
    return rows;
  }

  static Workload<Long> createWorkload(int keyCount, LoadGenerator loadGenerator) {
    return new Workload<>(Dataset.of(Database.POSTGRES), keyCount, 3, loadGenerator);
  }

  private static void addLoopbackRows(List<Comparison> rows) {
    var factory = new ComparisonFactory(Section.DATABASE, LOOPBACK_GROUP);
    for (int keyCount : List.of(1, 5, 20, 1_000)) {
      Comparison row =
          factory.compare(
              "pg-map-" + keyCount,
              formatTitle("map", 1, keyCount),
              createWorkload(keyCount, ofVirtualClients(1)),
              MAP,
              FUTURES);
      rows.add(keyCount <= 20 ? row : row.excludeFromDefaultRun());
    }
    for (int keyCount : List.of(1, 5, 20)) {
      rows.add(
          factory.compare(
              "pg-loadAll-" + keyCount,
              formatTitle("loadAll on a platform thread", 1, keyCount),
              createWorkload(keyCount, ofPlatformClients(1)),
              LOAD_ALL,
              LOAD_MANY));
    }
    rows.add(
        factory
            .compare(
                "pg-map-c16-20",
                formatTitle("map", 16, 20),
                createWorkload(20, ofVirtualClients(16)),
                MAP,
                FUTURES)
            .excludeFromDefaultRun());
    rows.add(
        factory
            .compare(
                "pg-shared-c1-5",
                formatTitle("map, shared", 1, 5),
                createWorkload(5, ofVirtualClients(1)),
                SHARED_MAP,
                FUTURES)
            .excludeFromDefaultRun());
    for (int clientCount : List.of(16, 256)) {
      for (int keyCount : List.of(5, 20)) {
        rows.add(
            factory.compare(
                "pg-shared-c%d-%d".formatted(clientCount, keyCount),
                formatTitle("map, shared", clientCount, keyCount),
                createWorkload(keyCount, ofVirtualClients(clientCount)),
                SHARED_MAP,
                FUTURES,
                TICKER));
      }
    }
  }

  private static void addRemoteRows(List<Comparison> rows) {
    var factory =
        new ComparisonFactory(Section.DATABASE, BenchmarkGroup.of("PostgreSQL, 1 ms away", 9));
    var dataset = Dataset.of(Database.REMOTE_POSTGRES);
    Stream.of(
            factory.compare(
                "remote-map-20",
                formatTitle("1 ms away: map", 1, 20),
                new Workload<>(dataset, 20, 3, ofVirtualClients(1)),
                MAP,
                FUTURES),
            factory.compare(
                "remote-shared-c256-5",
                formatTitle("1 ms away: map, shared", 256, 5),
                new Workload<>(dataset, 5, 3, ofVirtualClients(256)),
                SHARED_MAP,
                FUTURES,
                TICKER))
        .forEach(row -> rows.add(row.excludeFromDefaultRun()));
  }

  private static void addLatencyRows(List<Comparison> rows) {
    rows.add(
        new ComparisonFactory(Section.LATENCY, LOOPBACK_GROUP)
            .compare(
                "latency-blocking",
                "Median: PostgreSQL, 1 client, 3 × 5 keys, blocking code on both sides",
                createWorkload(5, ofVirtualClients(1)),
                MAP,
                new Implementation<Long>(
                    "java-dataloader, ticker with join", DataLoaderHandlers::createBlockingTicker))
            .withMetric(Metric.MEDIAN_LATENCY));
    var factory =
        new ComparisonFactory(
            Section.LATENCY,
            BenchmarkGroup.of("fixed arrival rate", 6).withIterations(3, Duration.ofSeconds(1)));
    var workload = createWorkload(5, new LoadGenerator.OpenLoop(2_000));
    String title = "p99: PostgreSQL, 2,000 requests per second, 3 × 5 keys";
    Stream.of(
            factory.compare("latency-rate", title, workload, MAP, FUTURES),
            factory.compare(
                "latency-rate-shared",
                title + ", shared on both sides",
                workload,
                SHARED_MAP,
                TICKER))
        .forEach(row -> rows.add(row.withMetric(Metric.TAIL_LATENCY)));
  }

  private static String formatTitle(String operation, int clientCount, int keyCount) {
    return "%s, %s, 3 × %s"
        .formatted(operation, formatCount(clientCount, "client"), formatCount(keyCount, "key"));
  }
}
