package dev.batten.benchmarks.probe;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Runs a {@link CallPattern} with {@code BatchScope.map} and default options. */
public final class BattenCallPatterns {
  private BattenCallPatterns() {}

  public static List<Integer> execute(CallPattern pattern, LongAdder callCount)
      throws InterruptedException {
    List<Loader<Integer, Integer>> loaders =
        IntStream.range(0, pattern.levelCount())
            .mapToObj(level -> createLoader(pattern, level, callCount))
            .toList();
    return BatchScope.call(() -> {
      for (int level = 0; level < loaders.size(); level++) {
        for (int key : pattern.getPrimedKeys(level)) {
          loaders.get(level).prime(key, key);
        }
      }
      return BatchScope.map(
          pattern.getItems(),
          item -> {
            if (pattern.getStartDelayMillis(item) > 0) {
              Thread.sleep(pattern.getStartDelayMillis(item));
            }
            int value = item;
            for (var loader : loaders) {
              value = loader.load(value);
            }
            return value;
          });
    });
  }

  private static Loader<Integer, Integer> createLoader(
      CallPattern pattern, int level, LongAdder callCount) {
    var builder = Loader.builder().name("level " + level);
    BatchFunction<Integer, Integer> function =
        BatchFunction.positional(keys -> {
          callCount.increment();
          Thread.sleep(pattern.getCallLatency(level, keys));
          return keys;
        });
    return switch (pattern.getDelivery(level)) {
      case WHOLE -> builder.build(function);
      case CHUNKED -> builder.maxBatchSize(CallPattern.CHUNK_SIZE).build(function);
      case STREAMED ->
          builder.build(
              BatchFunction.<Integer, Integer>perKey((keys, results) -> {
                callCount.increment();
                for (Integer key : keys) {
                  Thread.sleep(CallPattern.ROW_LATENCY);
                  results.put(key, key);
                }
              }));
    };
  }
}
