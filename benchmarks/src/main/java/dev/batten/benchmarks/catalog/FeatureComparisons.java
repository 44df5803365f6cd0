package dev.batten.benchmarks.catalog;

import static dev.batten.benchmarks.catalog.Implementations.DEFER;
import static dev.batten.benchmarks.catalog.Implementations.LOAD_ALL;
import static dev.batten.benchmarks.catalog.Implementations.MAP;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.benchmarks.handler.BattenHandlers;
import dev.batten.benchmarks.handler.CountingListener;
import dev.batten.benchmarks.handler.FeatureHandlers;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.workload.Implementation;
import dev.batten.benchmarks.workload.RequestHandler;
import java.util.List;
import java.util.function.UnaryOperator;

/** The same request of 1,000 keys with and without a feature, on the in-memory backend. */
final class FeatureComparisons {
  private static final BenchmarkGroup MAP_GROUP = BenchmarkGroup.of("features of map", 8);
  private static final BenchmarkGroup BULK_GROUP = BenchmarkGroup.of("features of loadAll", 3);

  private FeatureComparisons() {}

  static List<Comparison> create() {
    return List.of(
        compare("structured", "plain StructuredTaskScope", BattenHandlers::createStructured, MAP),
        compare("stream", "a stream with the mapping gatherer", BattenHandlers::createStream, MAP),
        compare("forEach", "forEach", FeatureHandlers::createForEach, MAP),
        compare("batcher", "map over a Batcher", FeatureHandlers::createBatcher, MAP),
        compare(
            "maxConcurrentTasks",
            "map, maxConcurrentTasks(10)",
            createMap(options -> options.maxConcurrentTasks(10)),
            MAP),
        compare("serial", "map, serial scope", createMap(BatchScope.Options::serial), MAP),
        compare(
            "identity",
            "map, a propagated thread-local",
            BattenHandlers::createMapWithIdentity,
            MAP),
        compare(
            "listener",
            "map, a listener",
            createMap(options -> options.listener(new CountingListener())),
            MAP),
        compare("trace-map", "map, a Trace recording", addTracing(MAP), MAP),
        compare(
            "deferAll", "deferAll", (backend, _) -> FeatureHandlers.createDeferAll(backend), DEFER),
        compare(
            "maxCacheSize",
            "loadAll, maxCacheSize(100)",
            (backend, workload) ->
                BattenHandlers.createLoadAll(
                    BatchScope.options(),
                    Loader.builder().maxCacheSize(100).build(backend),
                    workload),
            LOAD_ALL),
        compare("trace-loadAll", "loadAll, a Trace recording", addTracing(LOAD_ALL), LOAD_ALL));
  }

  private static Comparison compare(
      String id, String title, RequestHandler.Factory<Long> feature, Implementation<Long> plain) {
    return new ComparisonFactory(Section.FEATURES, plain.equals(MAP) ? MAP_GROUP : BULK_GROUP)
        .compare(
            "feature-" + id,
            title,
            InMemoryComparisons.createWorkload(1_000, 1),
            new Implementation<>(title, feature),
            plain);
  }

  private static RequestHandler.Factory<Long> createMap(UnaryOperator<BatchScope.Options> feature) {
    return (backend, workload) ->
        BattenHandlers.createMap(feature.apply(BatchScope.options()), Loader.of(backend), workload);
  }

  private static RequestHandler.Factory<Long> addTracing(Implementation<Long> plain) {
    return (backend, workload) ->
        BattenHandlers.addTracing(plain.factory().create(backend, workload));
  }
}
