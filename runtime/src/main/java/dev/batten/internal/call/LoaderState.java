package dev.batten.internal.call;

import dev.batten.BatchFunction;
import dev.batten.BatchTimeoutException;
import dev.batten.LoaderStats;
import dev.batten.internal.context.PinningDetector;
import dev.batten.internal.monitor.ActiveRecorders;
import dev.batten.internal.monitor.Listeners;
import dev.batten.internal.monitor.StatsCounter;
import dev.batten.internal.monitor.WarningLogger;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.Parker;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.scope.ScopeConfig;
import dev.batten.internal.util.Strings;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** A loader's definition, and the state that it keeps across scopes. Thread-safe. */
public final class LoaderState<K, V> {
  private final BatchFunction<K, V> function;

  /** Used instead of {@link #function} if that is a {@code perKey} adapter. */
  private final BatchFunction.@Nullable Producer<K, V> producer;

  private final LoaderConfig<K> config;
  private final LoaderLimits limits;
  private final @Nullable Function<? super K, ?> cacheKeyFunction;
  private final String label;
  private final String callThreadName;
  private final CallLimiter callLimiter;
  private final @Nullable BatchMerger merger;
  private final StatsCounter stats = new StatsCounter();
  private final PinningDetector pinningDetector = new PinningDetector();
  private final WarningLogger warnings;

  /** Creates the state of a new loader. */
  public LoaderState(
      LoaderConfig<K> config,
      BatchFunction<K, V> function,
      BatchFunction.@Nullable Producer<K, V> producer) {
    String printableName = Strings.escapeControlCharacters(config.name());
    this.function = function;
    this.producer = producer;
    this.config = config;
    this.limits = config.limits();
    this.cacheKeyFunction = config.cacheKeyFunction();
    this.label =
        (config.has(LoaderConfig.Flag.WRITES) ? "Batcher '" : "Loader '") + printableName + "'";
    this.callThreadName = "batten-call " + printableName;
    this.warnings = new WarningLogger(label);
    this.callLimiter = new CallLimiter(label, limits, config.platform());
    this.merger =
        config.has(LoaderConfig.Flag.SHARED)
            ? new BatchMerger(this, limits, config.platform())
            : null;
  }

  public String getName() {
    return config.name();
  }

  /** Returns the statistics, including the counts that the current thread has not published. */
  public LoaderStats snapshotStats() {
    Participant participant = CurrentParticipant.get();
    if (participant != null) {
      participant.publishCounts();
    }
    return stats.snapshot();
  }

  public BatchFunction<K, V> getFunction() {
    return function;
  }

  public BatchFunction.@Nullable Producer<K, V> getProducer() {
    return producer;
  }

  public LoaderConfig<K> getConfig() {
    return config;
  }

  public LoaderLimits getLimits() {
    return limits;
  }

  public String getCallThreadName() {
    return callThreadName;
  }

  public CallLimiter getCallLimiter() {
    return callLimiter;
  }

  /** Returns null unless the loader is shared. */
  public @Nullable BatchMerger getMerger() {
    return merger;
  }

  public StatsCounter getStats() {
    return stats;
  }

  public PinningDetector getPinningDetector() {
    return pinningDetector;
  }

  public WarningLogger getWarnings() {
    return warnings;
  }

  /** Returns whether each key is its own cache key. */
  public boolean isOwnCacheKey() {
    return cacheKeyFunction == null;
  }

  /** Validates the key, and returns the object by which it is cached. */
  public Object toCacheKey(K key) {
    checkKey(key, "key");
    return cacheKeyFunction == null ? key : checkKey(cacheKeyFunction.apply(key), "cache key");
  }

  private Object checkKey(@Nullable Object key, String description) {
    if (key == null) {
      throw new NullPointerException(
          label + ": a " + description + " must not be null. Skip the load for a null key.");
    }
    if (key.getClass().isArray()) {
      throw new IllegalArgumentException(
          "%s: a %s must be compared by value, but was a %s. Use a List or a record."
              .formatted(label, description, key.getClass().getSimpleName()));
    }
    return key;
  }

  public LoadEntry<V> newEntry(K key) {
    Object cacheKey = toCacheKey(key);
    return new LoadEntry<>(key, cacheKey, LoadEntry.hash(cacheKey));
  }

  /** Returns whether the keys of one {@code loadAll} can differ in partition or weight. */
  public boolean hasPerKeyRules() {
    return config.splitFunction() != null || config.weigher() != null;
  }

  public @Nullable Object getSplitValue(K key) {
    Function<? super K, ?> splitFunction = config.splitFunction();
    return splitFunction == null ? null : splitFunction.apply(key);
  }

  public long getWeight(K key) {
    ToLongFunction<? super K> weigher = config.weigher();
    long weight = weigher == null ? 0 : weigher.applyAsLong(key);
    if (weight < 0) {
      throw new IllegalArgumentException(
          label + ": a weight must not be negative, but was " + weight + ". Correct the weigher.");
    }
    return weight;
  }

  /** Fails the entry and returns true if its weight exceeds that of a whole batch. */
  public boolean rejectIfOverweight(LoadEntry<?> entry, long weight) {
    if (weight <= limits.maxBatchWeight()) {
      return false;
    }
    var exception =
        new IllegalArgumentException(
            "%s: a key weighs %d, but maxBatchWeight is %d. Send a smaller key, or raise the limit."
                .formatted(label, weight, limits.maxBatchWeight()));
    entry.complete(new Failure(exception, false));
    return true;
  }

  /** Returns the deadline of a load that begins now. */
  public long newDeadline(Scope scope) {
    return limits.timeoutNanos() == 0
        ? Parker.NO_DEADLINE
        : scope.getPlatform().nanoTime() + limits.timeoutNanos();
  }

  public BatchTimeoutException newTimeoutException() {
    return new BatchTimeoutException(
        BatchTimeoutException.Source.LOADER, label, Duration.ofNanos(limits.timeoutNanos()));
  }

  /** Notifies the configured listeners and the current thread's recorders of a load. */
  public void notifyLoad(ScopeConfig scopeConfig, int keyCount, int hitCount, boolean scopeless) {
    if (!scopeConfig.listeners().isEmpty() || ActiveRecorders.isActive()) {
      Listeners.notifyAll(
          Listeners.union(scopeConfig.listeners(), ActiveRecorders.getCurrent()),
          listener -> listener.onLoad(getName(), keyCount, hitCount, scopeless));
    }
  }

  @Override
  public String toString() {
    return label;
  }
}
