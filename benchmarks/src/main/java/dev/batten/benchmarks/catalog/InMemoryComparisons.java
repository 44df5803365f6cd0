package dev.batten.benchmarks.catalog;

import static dev.batten.benchmarks.catalog.ComparisonFactory.formatCount;
import static dev.batten.benchmarks.catalog.Implementations.DEFER;
import static dev.batten.benchmarks.catalog.Implementations.FUTURES;
import static dev.batten.benchmarks.catalog.Implementations.LOAD_ALL;
import static dev.batten.benchmarks.catalog.Implementations.LOAD_MANY;
import static dev.batten.benchmarks.catalog.Implementations.MAP;

import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.handler.BattenHandlers;
import dev.batten.benchmarks.handler.DataLoaderHandlers;
import dev.batten.benchmarks.handler.MinimalLoader;
import dev.batten.benchmarks.handler.ThreadBaseline;
import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.probe.NodeScript;
import dev.batten.benchmarks.workload.Implementation;
import dev.batten.benchmarks.workload.LoadGenerator;
import dev.batten.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The loaders' own overhead, on a backend that does no I/O. */
final class InMemoryComparisons {
  private static final LoadGenerator CLIENTS = LoadGenerator.ofVirtualClients(8);

  private InMemoryComparisons() {}

  static List<Comparison> create() {
    List<Comparison> rows = new ArrayList<>();
    addBulkRows(rows);
    addMapRows(rows);
    addNodeRows(rows);
    return rows;
  }

  static Workload<Long> createWorkload(int keyCount, int roundCount) {
    return new Workload<>(Dataset.LONGS, keyCount, roundCount, CLIENTS);
  }

  private static ComparisonFactory createFactory(String groupName, int warmUpSeconds) {
    return new ComparisonFactory(Section.IN_MEMORY, BenchmarkGroup.of(groupName, warmUpSeconds));
  }

  private static void addBulkRows(List<Comparison> rows) {
    var factory = createFactory("loadAll", 4);
    for (int keyCount : List.of(1, 10, 1_000)) {
      String title = "loadAll, " + formatCount(keyCount, "key");
      rows.add(
          factory.compare(
              "loadAll-" + keyCount, title, createWorkload(keyCount, 1), LOAD_ALL, LOAD_MANY));
    }
    rows.add(
        createFactory("String keys", 3)
            .compare(
                "loadAll-strings",
                "loadAll, 1,000 String keys",
                new Workload<>(Dataset.STRINGS, 1_000, 1, CLIENTS),
                new Implementation<String>(LOAD_ALL.name(), BattenHandlers::createLoadAll),
                new Implementation<String>(LOAD_MANY.name(), DataLoaderHandlers::createLoadMany))
            .excludeFromDefaultRun());
    rows.add(
        createFactory("defer", 3)
            .compare(
                "defer", "defer then get, 1,000 keys", createWorkload(1_000, 1), DEFER, FUTURES));
    rows.add(
        createFactory("cache hits", 3)
            .compare(
                "hits",
                "cache hits, 300,000 per request",
                new Workload<>(Dataset.IDENTITY, 1_000, 300, CLIENTS),
                new Implementation<Long>("load", BattenHandlers::createCacheHits),
                new Implementation<Long>(FUTURES.name(), DataLoaderHandlers::createCacheHits)));
  }

  private static void addMapRows(List<Comparison> rows) {
    var factory = createFactory("map", 8);
    var minimal = new Implementation<Long>("minimal loader", MinimalLoader::createMap);
    var threads =
        new Implementation<Long>("bare threads", (_, workload) -> new ThreadBaseline<>(workload));
    for (int itemCount : List.of(1, 6, 200)) {
      String title = "map, " + formatCount(itemCount, "item") + ", 3 rounds";
      rows.add(
          factory.compare(
              "map-minimal-" + itemCount, title, createWorkload(itemCount, 3), MAP, minimal));
    }
    var thousand = createWorkload(1_000, 1);
    rows.add(factory.compare("map-threads-1000", "map, 1,000 items", thousand, MAP, threads));
    rows.add(factory.compare("map-futures-1000", "map, 1,000 items", thousand, MAP, FUTURES));
    rows.add(
        factory.compare(
            "map-futures-6", "map, 6 items, 3 rounds", createWorkload(6, 3), MAP, FUTURES));
  }

  private static void addNodeRows(List<Comparison> rows) {
    var group = BenchmarkGroup.of("one client", 4).withIterations(3, Duration.ofMillis(400));
    var workload = new Workload<>(Dataset.LONGS, 1_000, 1, LoadGenerator.ofVirtualClients(1));
    for (var batten : List.of(LOAD_ALL, MAP)) {
      String scenario = batten.equals(MAP) ? "load" : "loadMany";
      var node = new NodeScript(scenario, "{\"keyCount\": " + workload.keyCount() + "}", 1);
      rows.add(
          Section.IN_MEMORY
              .compare(
                  "node-" + batten.name(),
                  batten.name() + ", 1,000 keys, 1 client",
                  batten.createCase(group, workload),
                  new BenchmarkCase(
                      group, Implementations.NODE_NAME, scenario, workload.keyCount(), node))
              .excludeFromDefaultRun());
    }
  }
}
