package dev.batten.benchmarks.handler;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.workload.RequestHandler;
import dev.batten.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.dataloader.DataLoader;
import org.dataloader.DataLoaderFactory;
import org.dataloader.DataLoaderOptions;
import org.dataloader.registries.ScheduledDataLoaderRegistry;

/** The same requests written with java-dataloader, each in the cheapest way that it allows. */
public final class DataLoaderHandlers {
  private static final DataLoaderOptions CACHED = DataLoaderOptions.newDefaultOptions();
  private static final DataLoaderOptions UNCACHED =
      DataLoaderOptions.newOptions().setCachingEnabled(false).build();

  private DataLoaderHandlers() {}

  /** Calls {@code loadMany} and dispatches, once per round. */
  public static <K> RequestHandler<K> createLoadMany(Backend<K> backend, Workload<K> workload) {
    return keys -> {
      var loader = createRequestLoader(backend);
      List<K> values = keys;
      for (int round = 0; round < workload.roundCount(); round++) {
        values = loadAndDispatch(loader, values);
      }
      return values;
    };
  }

  /** Builds a chain of futures per key, and dispatches until all are complete. */
  public static <K> RequestHandler<K> createFutures(Backend<K> backend, Workload<K> workload) {
    return keys -> {
      var loader = createRequestLoader(backend);
      var futures = chainLoads(loader, keys, workload.roundCount());
      dispatchUntilEmpty(loader);
      return joinAll(futures);
    };
  }

  /** Fills the cache, then reads every key once per round. */
  public static <K> RequestHandler<K> createCacheHits(Backend<K> backend, Workload<K> workload) {
    return keys -> {
      var loader = createRequestLoader(backend);
      List<K> values = new ArrayList<>(loadAndDispatch(loader, keys));
      for (int round = 0; round < workload.roundCount(); round++) {
        for (int i = 0; i < keys.size(); i++) {
          values.set(i, loader.load(keys.get(i)).join());
        }
      }
      return values;
    };
  }

  /** Builds a chain of futures per key, on one loader that all requests share. */
  public static <K> RequestHandler<K> createTicker(Backend<K> backend, Workload<K> workload) {
    return createWithSharedLoader(
        backend,
        loader ->
            keys -> {
              var futures = chainLoads(loader, keys, workload.roundCount());
              CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new)).join();
              return joinAll(futures);
            });
  }

  /** Runs a virtual thread per key that joins each load. Only a timer can dispatch such code. */
  public static <K> RequestHandler<K> createBlockingTicker(
      Backend<K> backend, Workload<K> workload) {
    return createWithSharedLoader(
        backend,
        loader ->
            keys ->
                BattenHandlers.forkEach(
                    keys, key -> workload.applyRounds(key, value -> loader.load(value).join())));
  }

  /**
   * Returns a loader for one request. It is positional, which avoids the set that a mapped loader
   * builds, and it calls the backend on the dispatching thread, which avoids a thread switch.
   */
  static <K> DataLoader<K, K> createRequestLoader(Backend<K> backend) {
    return DataLoaderFactory.newDataLoader(
        (List<K> keys) -> completedFuture(fetchInOrder(backend, keys)), CACHED);
  }

  /** Returns a builder of registries that dispatch their loaders every millisecond. */
  public static ScheduledDataLoaderRegistry.Builder newTickerRegistry() {
    return ScheduledDataLoaderRegistry.newScheduledRegistry()
        .schedule(Duration.ofMillis(1))
        .tickerMode(true);
  }

  /** The shared loader has no cache. Its calls run concurrently, on virtual threads. */
  private static <K> RequestHandler<K> createWithSharedLoader(
      Backend<K> backend, Function<DataLoader<K, K>, RequestHandler<K>> handlerFactory) {
    var registry =
        newTickerRegistry()
            .register(
                "nodes",
                DataLoaderFactory.newDataLoader(
                    "nodes",
                    (List<K> keys) ->
                        supplyAsync(() -> fetchInOrder(backend, keys), Thread::startVirtualThread),
                    UNCACHED))
            .build();
    registry.dispatchAll();
    RequestHandler<K> handler =
        handlerFactory.apply(requireNonNull(registry.getDataLoader("nodes")));
    return new RequestHandler<>() {
      @Override
      public List<K> handle(List<K> keys) throws Exception {
        return handler.handle(keys);
      }

      @Override
      public void close() {
        registry.close();
      }
    };
  }

  static <K> List<K> fetchInOrder(Backend<K> backend, List<K> keys) {
    Map<K, K> rows = backend.fetch(keys);
    List<K> values = new ArrayList<>(keys.size());
    for (K key : keys) {
      values.add(requireNonNull(rows.get(key)));
    }
    return values;
  }

  private static <K> List<K> loadAndDispatch(DataLoader<K, K> loader, List<K> keys) {
    var values = loader.loadMany(keys);
    dispatchUntilEmpty(loader);
    return values.join();
  }

  private static <K> List<CompletableFuture<K>> chainLoads(
      DataLoader<K, K> loader, List<K> keys, int roundCount) {
    List<CompletableFuture<K>> futures = new ArrayList<>(keys.size());
    for (K key : keys) {
      CompletableFuture<K> future = loader.load(key);
      for (int round = 1; round < roundCount; round++) {
        future = future.thenCompose(loader::load);
      }
      futures.add(future);
    }
    return futures;
  }

  /** Equivalent to {@code dispatchAndJoin}, without its copy of the results. */
  private static void dispatchUntilEmpty(DataLoader<?, ?> loader) {
    while (loader.dispatchDepth() > 0) {
      loader.dispatch().join();
    }
  }

  public static <K> List<K> joinAll(List<CompletableFuture<K>> futures) {
    List<K> values = new ArrayList<>(futures.size());
    for (var future : futures) {
      values.add(future.join());
    }
    return values;
  }
}
