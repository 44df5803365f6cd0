package dev.batten.benchmarks.probe;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.batten.benchmarks.handler.DataLoaderHandlers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.dataloader.DataLoader;
import org.dataloader.DataLoaderFactory;
import org.dataloader.DataLoaderOptions;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** Runs a {@link CallPattern} with java-dataloader, which has to be told when to dispatch. */
public final class DataLoaderCallPatterns {
  private static final ScheduledExecutorService TIMER =
      Executors.newSingleThreadScheduledExecutor(Thread.ofPlatform().daemon().factory());

  private DataLoaderCallPatterns() {}

  /**
   * Waits until every item has reached a level, then dispatches that level's loader. This makes the
   * fewest calls possible, and requires code that knows the levels.
   */
  public static List<Integer> executeByLevel(CallPattern pattern, LongAdder callCount) {
    List<Integer> values = DataLoaderHandlers.joinAll(startItems(pattern));
    for (int level = 0; level < pattern.levelCount(); level++) {
      var loader = createLoader(pattern, level, callCount);
      var results = loader.loadMany(values);
      var _ = loader.dispatch();
      values = results.join();
    }
    return values;
  }

  /** Builds a chain of futures per item, and lets a timer dispatch every loader. */
  public static List<Integer> executeWithTicker(CallPattern pattern, LongAdder callCount) {
    var builder = DataLoaderHandlers.newTickerRegistry().scheduledExecutorService(TIMER);
    for (int level = 0; level < pattern.levelCount(); level++) {
      builder.register("level " + level, createLoader(pattern, level, callCount));
    }
    try (var registry = builder.build()) {
      List<CompletableFuture<Integer>> futures = startItems(pattern);
      for (int level = 0; level < pattern.levelCount(); level++) {
        DataLoader<Integer, Integer> loader =
            requireNonNull(registry.getDataLoader("level " + level));
        futures = futures.stream().map(future -> future.thenCompose(loader::load)).toList();
      }
      registry.dispatchAll();
      return DataLoaderHandlers.joinAll(futures);
    }
  }

  private static List<CompletableFuture<Integer>> startItems(CallPattern pattern) {
    return pattern.getItems().stream()
        .map(item -> completeAfter(Duration.ofMillis(pattern.getStartDelayMillis(item)), item))
        .toList();
  }

  private static DataLoader<Integer, Integer> createLoader(
      CallPattern pattern, int level, LongAdder callCount) {
    var options = DataLoaderOptions.newOptions();
    if (pattern.getDelivery(level) == CallPattern.FirstLevel.CHUNKED) {
      options.setMaxBatchSize(CallPattern.CHUNK_SIZE);
    }
    DataLoader<Integer, Integer> loader =
        pattern.getDelivery(level) == CallPattern.FirstLevel.STREAMED
            ? DataLoaderFactory.<Integer, Integer>newPublisherDataLoader((keys, subscriber) -> {
              callCount.increment();
              subscriber.onSubscribe(new UnboundedSubscription());
              publishRows(keys, subscriber);
            })
            : DataLoaderFactory.newDataLoader(
                (List<Integer> keys) -> {
                  callCount.increment();
                  return completeAfter(pattern.getCallLatency(level, keys), keys);
                },
                options.build());
    pattern.getPrimedKeys(level).forEach(key -> loader.prime(key, key));
    return loader;
  }

  private static void publishRows(List<Integer> keys, Subscriber<Integer> subscriber) {
    if (keys.isEmpty()) {
      subscriber.onComplete();
      return;
    }
    var _ =
        completeAfter(CallPattern.ROW_LATENCY, keys.getFirst())
            .thenAccept(key -> {
              subscriber.onNext(key);
              publishRows(keys.subList(1, keys.size()), subscriber);
            });
  }

  private static <T> CompletableFuture<T> completeAfter(Duration delay, T value) {
    return delay.isZero()
        ? completedFuture(value)
        : supplyAsync(
            () -> value, CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS));
  }

  /** java-dataloader requests all of a batch's values immediately, and never cancels. */
  private static final class UnboundedSubscription implements Subscription {
    @Override
    public void request(long count) {}

    @Override
    public void cancel() {}
  }
}
