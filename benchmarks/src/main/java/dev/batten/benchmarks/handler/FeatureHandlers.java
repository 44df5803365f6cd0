package dev.batten.benchmarks.handler;

import dev.batten.BatchScope;
import dev.batten.Batcher;
import dev.batten.Loader;
import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.workload.RequestHandler;
import dev.batten.benchmarks.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** One-round requests that use a less common operation in place of {@code map} or {@code defer}. */
public final class FeatureHandlers {
  private FeatureHandlers() {}

  /** Runs a task per key, which submits it to a {@link Batcher}. */
  public static <K> RequestHandler<K> createBatcher(Backend<K> backend, Workload<K> workload) {
    Batcher<K, K> batcher = Batcher.of(items -> DataLoaderHandlers.fetchInOrder(backend, items));
    return BattenHandlers.createLookupMap(batcher::submit, workload);
  }

  public static <K> RequestHandler<K> createDeferAll(Backend<K> backend) {
    Loader<K, K> loader = Loader.of(backend);
    return keys -> BatchScope.call(() -> BattenHandlers.getValues(loader.deferAll(keys)));
  }

  /** Runs a task per key, which stores its value at the key's index. */
  public static <K> RequestHandler<K> createForEach(Backend<K> backend, Workload<K> workload) {
    Loader<K, K> loader = Loader.of(backend);
    List<Integer> indexes = IntStream.range(0, workload.keyCount()).boxed().toList();
    return keys -> {
      List<K> values = new ArrayList<>(keys);
      BatchScope.forEach(indexes, index -> values.set(index, loader.load(keys.get(index))));
      return values;
    };
  }
}
