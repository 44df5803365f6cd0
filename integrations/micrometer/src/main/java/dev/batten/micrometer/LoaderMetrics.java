package dev.batten.micrometer;

import dev.batten.Batcher;
import dev.batten.FlushReason;
import dev.batten.Loader;
import dev.batten.LoaderStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * Publishes {@link LoaderStats} as counters named {@code batten.loader.*}, tagged with the loader's
 * name. They are read when the registry is, so they add nothing to the cost of a load.
 */
public final class LoaderMetrics implements MeterBinder {

  private static final long LARGEST_BUCKET = 1024;

  private final Map<String, List<Supplier<LoaderStats>>> statsByName = new HashMap<>();

  /**
   * Creates a binder. Loaders of one name are summed. The registry keeps them reachable.
   *
   * @param loaders the loaders to publish
   */
  public LoaderMetrics(Collection<? extends Loader<?, ?>> loaders) {
    this(loaders, List.of());
  }

  /**
   * Creates a binder that also publishes batchers, each of whose items counts as a key.
   *
   * @param loaders the loaders to publish
   * @param batchers the batchers to publish
   */
  public LoaderMetrics(
      Collection<? extends Loader<?, ?>> loaders, Collection<? extends Batcher<?, ?>> batchers) {
    Set.<Loader<?, ?>>copyOf(loaders).forEach(loader -> addSource(loader.name(), loader::stats));
    Set.<Batcher<?, ?>>copyOf(batchers)
        .forEach(batcher -> addSource(batcher.name(), batcher::stats));
  }

  private void addSource(String name, Supplier<LoaderStats> stats) {
    statsByName.computeIfAbsent(name, _ -> new ArrayList<>()).add(stats);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    statsByName.forEach((name, sources) -> new LoaderGroup(name, sources, registry).bind());
  }

  private record LoaderGroup(
      String name, List<Supplier<LoaderStats>> sources, MeterRegistry registry) {

    void bind() {
      registerCounter("loads", "Keys requested, including duplicates", LoaderStats::loads);
      registerCounter(
          "hits", "Loads of a key that was cached, queued or in flight", LoaderStats::hits);
      registerCounter("keys", "Keys passed to the batch function", LoaderStats::keys);
      registerCounter("failures", "Calls of the batch function that threw", LoaderStats::failures);
      registerCounter("failed.keys", "Keys that a call or perKey failed", LoaderStats::failedKeys);
      registerCounter("scopeless", "Loads made outside any scope", LoaderStats::scopelessLoads);
      for (FlushReason reason : FlushReason.values()) {
        registerCounter(
            "calls",
            "Calls of the batch function",
            stats -> stats.flushes().getOrDefault(reason, 0L),
            "reason",
            toTag(reason));
      }
      for (long upperBound = 1; upperBound <= LARGEST_BUCKET; upperBound *= 2) {
        registerSizeBucket(Long.toString(upperBound), upperBound / 2, upperBound);
      }
      registerSizeBucket("more", LARGEST_BUCKET, Long.MAX_VALUE);
    }

    private void registerSizeBucket(String tag, long lowerBound, long upperBound) {
      registerCounter(
          "batches",
          "Calls of the batch function, by size",
          stats ->
              stats.batchSizes().entrySet().stream()
                  .filter(bucket -> bucket.getKey() > lowerBound && bucket.getKey() <= upperBound)
                  .mapToLong(Map.Entry::getValue)
                  .sum(),
          "size",
          tag);
    }

    private void registerCounter(
        String meter, String description, ToLongFunction<LoaderStats> statistic, String... tags) {
      // A counter holds its object weakly and its function strongly, so the function holds both.
      FunctionCounter.builder("batten.loader." + meter, this, _ -> sum(statistic))
          .description(description)
          .tag("loader", name)
          .tags(tags)
          .register(registry);
    }

    private double sum(ToLongFunction<LoaderStats> statistic) {
      return (double) sources.stream().map(Supplier::get).mapToLong(statistic).sum();
    }
  }

  static String toTag(FlushReason reason) {
    return reason.name().toLowerCase(Locale.ROOT);
  }
}
