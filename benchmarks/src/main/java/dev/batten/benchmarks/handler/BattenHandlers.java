package dev.batten.benchmarks.handler;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.Trace;
import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.workload.RequestHandler;
import dev.batten.benchmarks.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.StructuredTaskScope.Subtask;
import java.util.function.UnaryOperator;

/** Requests written with Batten: a loader that is built once, and a scope per request. */
public final class BattenHandlers {
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
  private static final int STREAM_CHUNK_SIZE = 1_000;

  private BattenHandlers() {}

  /** Calls {@code loadAll} once per round. */
  public static <K> RequestHandler<K> createLoadAll(Backend<K> backend, Workload<K> workload) {
    return createLoadAll(BatchScope.options(), Loader.of(backend), workload);
  }

  public static <K> RequestHandler<K> createLoadAll(
      BatchScope.Options options, Loader<K, K> loader, Workload<K> workload) {
    return keys ->
        options.call(() -> {
          List<K> values = keys;
          for (int round = 0; round < workload.roundCount(); round++) {
            values = loader.loadAll(values);
          }
          return values;
        });
  }

  /** Defers each key, then reads each result. */
  public static <K> RequestHandler<K> createDefer(Backend<K> backend, Workload<K> workload) {
    Loader<K, K> loader = Loader.of(backend);
    return keys ->
        BatchScope.call(() -> {
          List<Pending<K>> results = new ArrayList<>(keys.size());
          for (K key : keys) {
            results.add(loader.defer(key));
          }
          return getValues(results);
        });
  }

  /** Fills the cache, then reads every key once per round. */
  public static <K> RequestHandler<K> createCacheHits(Backend<K> backend, Workload<K> workload) {
    Loader<K, K> loader = Loader.of(backend);
    return keys ->
        BatchScope.call(() -> {
          List<K> values = new ArrayList<>(loader.loadAll(keys));
          for (int round = 0; round < workload.roundCount(); round++) {
            for (int i = 0; i < keys.size(); i++) {
              values.set(i, loader.load(keys.get(i)));
            }
          }
          return values;
        });
  }

  /** Runs a task per key, which parks once per round. */
  public static <K> RequestHandler<K> createMap(Backend<K> backend, Workload<K> workload) {
    return createMap(BatchScope.options(), Loader.of(backend), workload);
  }

  public static <K> RequestHandler<K> createMap(
      BatchScope.Options options, Loader<K, K> loader, Workload<K> workload) {
    return keys -> options.map(keys, key -> loadChain(loader, key, workload.roundCount()));
  }

  /** Runs a task per key, which calls {@code lookup} once per round. */
  public static <K> RequestHandler<K> createLookupMap(
      UnaryOperator<K> lookup, Workload<K> workload) {
    return keys -> BatchScope.map(keys, key -> workload.applyRounds(key, lookup));
  }

  public static <K> RequestHandler<K> createMapWithIdentity(
      Backend<K> backend, Workload<K> workload) {
    RequestHandler<K> handler =
        createMap(BatchScope.options().propagate(TENANT), Loader.of(backend), workload);
    return keys -> {
      TENANT.set("tenant");
      return handler.handle(keys);
    };
  }

  public static <K> RequestHandler<K> createStream(Backend<K> backend, Workload<K> workload) {
    Loader<K, K> loader = Loader.of(backend);
    return keys ->
        keys.stream()
            .gather(
                BatchScope.mapping(
                    STREAM_CHUNK_SIZE, (K key) -> loadChain(loader, key, workload.roundCount())))
            .toList();
  }

  public static <K> RequestHandler<K> createStructured(Backend<K> backend, Workload<K> workload) {
    Loader<K, K> loader = Loader.of(backend);
    return keys ->
        BatchScope.call(() -> forkEach(keys, key -> loadChain(loader, key, workload.roundCount())));
  }

  /** Records a trace of each request, as a test would. */
  public static <K> RequestHandler<K> addTracing(RequestHandler<K> handler) {
    return keys -> {
      List<K> values = new ArrayList<>();
      if (Trace.record(() -> values.addAll(handler.handle(keys))).calls() == 0) {
        throw new IllegalStateException("The trace recorded no call");
      }
      return values;
    };
  }

  /** Runs a subtask per item in a {@link StructuredTaskScope} with the default configuration. */
  public static <T> List<T> forkEach(List<T> items, BatchScope.Fn<T, T, InterruptedException> task)
      throws InterruptedException {
    try (var scope = StructuredTaskScope.open()) {
      List<Subtask<T>> subtasks = new ArrayList<>(items.size());
      for (T item : items) {
        subtasks.add(scope.fork(() -> task.apply(item)));
      }
      scope.join();
      return subtasks.stream().map(Subtask::get).toList();
    }
  }

  /** Loads {@code key}, then its value, and so on, {@code roundCount} times in all. */
  public static <K> K loadChain(Loader<K, K> loader, K key, int roundCount) {
    K value = key;
    for (int round = 0; round < roundCount; round++) {
      value = loader.load(value);
    }
    return value;
  }

  static <K> List<K> getValues(List<Pending<K>> results) {
    List<K> values = new ArrayList<>(results.size());
    for (var result : results) {
      values.add(result.get());
    }
    return values;
  }
}
