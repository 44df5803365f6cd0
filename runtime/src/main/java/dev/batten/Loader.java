package dev.batten;

import dev.batten.internal.batch.CacheOperations;
import dev.batten.internal.batch.ScopedLoads;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.LoaderLimits;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.monitor.DefaultNames;
import dev.batten.internal.util.JdkPlatform;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.Preconditions;
import dev.batten.internal.util.Strings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Loads values one key at a time, and fetches them in batches.
 *
 * {@snippet :
 * Loader<Long, User> users = Loader.of(ids -> repository.usersById(ids));
 * List<Row> rows = BatchScope.map(posts, post -> new Row(post, users.load(post.authorId())));
 * }
 *
 * <p>A loader is a definition: build one for the application, and use it from any thread. Its queue
 * and its cache belong to the caller's {@link BatchScope}. Outside a scope a load calls the
 * function immediately and uncached, unless the loader is {@linkplain Builder#shared shared}.
 *
 * <p>What a thread does before it queues a key happens-before the call for that key, and the call
 * happens-before the return of every load that it completes.
 *
 * <p>Every method that waits can throw:
 *
 * <ul>
 *   <li>the function's unchecked exception itself, or a {@link LoadException} around a checked one;
 *   <li>{@link CancellationException} if the thread is interrupted; its interrupt status stays set,
 *       and no other waiter is affected;
 *   <li>{@link BatchTimeoutException} after the loader's or the scope's timeout;
 *   <li>{@link RejectedExecutionException} if the loader's queue is full.
 * </ul>
 *
 * @param <K> the keys: not null, not arrays, and with stable {@code equals} and {@code hashCode}
 * @param <V> the values
 */
public final class Loader<K, V> {
  private final LoaderState<K, V> state;

  private Loader(LoaderState<K, V> state) {
    this.state = state;
  }

  /**
   * Creates a loader with the default options.
   *
   * @param <K> the keys
   * @param <V> the values
   * @param function fetches a batch of keys
   * @return a new loader
   */
  public static <K, V> Loader<K, V> of(BatchFunction<K, V> function) {
    return builder().build(function);
  }

  /** {@return a new builder with the default options} */
  public static Builder<Object, Object> builder() {
    return new Builder<>();
  }

  /**
   * Loads a key, parking until its batch has been fetched. A cache hit returns immediately.
   *
   * @param key the key
   * @return its value
   * @throws MissingKeyException if the key is absent
   */
  public V load(K key) {
    return ScopedLoads.load(state, key).getValue();
  }

  /**
   * Loads a key that may be absent.
   *
   * @param key the key, or null, as a nullable foreign key may be
   * @return its value, or empty if it is absent or null
   */
  public Optional<V> find(@Nullable K key) {
    return key == null
        ? Optional.empty()
        : Optional.ofNullable(ScopedLoads.load(state, key).getValueOrNull());
  }

  /**
   * Reads the scope's cache. It queues nothing, never waits, and is not counted as a load.
   *
   * @param key the key
   * @return its value, or empty if no value is cached for it
   */
  public Optional<V> getIfPresent(K key) {
    return Optional.ofNullable(CacheOperations.getIfPresent(state, key));
  }

  /**
   * Loads several keys with one wait.
   *
   * @param keys the keys, which may repeat
   * @return an unmodifiable list of one value for each key, in order
   * @throws MissingKeyException if any key is absent
   */
  public List<V> loadAll(Collection<? extends K> keys) {
    LoadEntry<V>[] entries = ScopedLoads.loadAll(state, copyKeys(keys));
    List<V> values = new ArrayList<>(entries.length);
    for (LoadEntry<V> entry : entries) {
      values.add(entry.getValue());
    }
    return Collections.unmodifiableList(values);
  }

  /**
   * Loads several keys, any of which may be absent, with one wait.
   *
   * @param keys the keys, which may repeat
   * @return an unmodifiable map of the keys that are present to their values, in order
   */
  public Map<K, V> findAll(Collection<? extends K> keys) {
    List<K> requestedKeys = copyKeys(keys);
    LoadEntry<V>[] entries = ScopedLoads.loadAll(state, requestedKeys);
    Map<K, V> values = LinkedHashMap.newLinkedHashMap(entries.length);
    for (int i = 0; i < entries.length; i++) {
      V value = entries[i].getValueOrNull();
      if (value != null) {
        values.put(requestedKeys.get(i), value);
      }
    }
    return Collections.unmodifiableMap(values);
  }

  private List<K> copyKeys(Collection<? extends K> keys) {
    return new ArrayList<>(Preconditions.requireNonNull(keys, "keys"));
  }

  /**
   * Queues a key without waiting, so that one thread can fill a batch. The key is dispatched with
   * the scope's next flush, or is dropped if the scope ends first.
   *
   * @param key the key
   * @return its pending value
   * @throws RejectedExecutionException if the loader's queue is full
   */
  public Pending<V> defer(K key) {
    return ScopedLoads.defer(state, key);
  }

  /**
   * As {@link #defer}, for several keys, each of which has its own outcome.
   *
   * @param keys the keys, which may repeat
   * @return an unmodifiable list of one pending value for each key, in order
   * @throws RejectedExecutionException if the loader's queue is full; no key is then queued
   */
  public List<Pending<V>> deferAll(Collection<? extends K> keys) {
    return Collections.unmodifiableList(Arrays.asList(ScopedLoads.deferAll(state, copyKeys(keys))));
  }

  /**
   * Puts a value in the scope's cache, for the caller's identity, unless the key is cached or being
   * loaded. Does nothing where a load would not use a cache.
   *
   * @param key the key
   * @param value its value
   */
  public void prime(K key, V value) {
    CacheOperations.prime(state, key, value);
  }

  /**
   * Removes a key, for every identity, from the caches of this scope and the enclosing ones. A load
   * that is waiting for it still gets a result, which is not cached. Does nothing outside a scope.
   *
   * @param key the key
   */
  public void invalidate(K key) {
    CacheOperations.invalidate(state, key);
  }

  /** As {@link #invalidate}, for every key. */
  public void invalidateAll() {
    CacheOperations.invalidateAll(state);
  }

  /** {@return the statistics since the loader was built, over all scopes} */
  public LoaderStats stats() {
    return state.snapshotStats();
  }

  /** {@return the name that messages, metrics and traces use} */
  public String name() {
    return state.getName();
  }

  LoaderState<K, V> getState() {
    return state;
  }

  @Override
  public String toString() {
    return state.toString();
  }

  /**
   * Sets a loader's options. It is not thread-safe. A null argument is rejected with {@link
   * NullPointerException}.
   *
   * @param <K> the most general key type of the loaders that it builds
   * @param <V> the most general value type
   */
  public static final class Builder<K, V> {
    private static final int DEFAULT_SHARED_CONCURRENCY = 4;

    private @Nullable String name;
    private int maxBatchSize = 1000;
    private long maxBatchWeight = Long.MAX_VALUE;
    private int maxConcurrentCalls;
    private int rateCallCount;
    private long ratePeriodNanos;
    private int maxQueuedKeys = 1_000_000;
    private long lingerNanos;
    private long timeoutNanos;
    private int maxCacheSize;
    private final Set<LoaderConfig.Flag> flags = EnumSet.noneOf(LoaderConfig.Flag.class);
    private @Nullable Function<? super K, ?> cacheKeyFunction;
    private @Nullable Function<? super K, ?> splitFunction;
    private @Nullable ToLongFunction<? super K> weigher;
    private Platform platform = JdkPlatform.INSTANCE;

    private Builder() {}

    /**
     * Names the loader. The default is the file and line that build it, numbered if that line
     * builds several.
     *
     * @param name the name for messages, metrics and traces
     * @return this builder
     * @throws IllegalArgumentException if {@code name} is blank
     */
    public Builder<K, V> name(String name) {
      if (Preconditions.requireNonNull(name, "name").isBlank()) {
        throw new IllegalArgumentException(
            "name must not be blank, but was '"
                + Strings.escapeControlCharacters(name)
                + "'. Pass a short identifier.");
      }
      this.name = name;
      return this;
    }

    /**
     * Limits the keys in one call. The default is 1,000.
     *
     * @param keyCount the maximum
     * @return this builder
     * @throws IllegalArgumentException if {@code keyCount} is not positive
     */
    public Builder<K, V> maxBatchSize(int keyCount) {
      Preconditions.requirePositive(keyCount, "maxBatchSize");
      this.maxBatchSize = keyCount;
      return this;
    }

    /**
     * Sets whether a scope caches results, as it does by default. Either way a key is in a batch
     * only once.
     *
     * @param enabled whether to cache
     * @return this builder
     */
    public Builder<K, V> cache(boolean enabled) {
      if (enabled) {
        flags.remove(LoaderConfig.Flag.UNCACHED);
      } else {
        flags.add(LoaderConfig.Flag.UNCACHED);
      }
      return this;
    }

    /**
     * Limits the results that each scope caches, evicting the oldest. A key that is being loaded is
     * never evicted. There is no limit by default.
     *
     * @param entryCount the maximum
     * @return this builder
     * @throws IllegalArgumentException if {@code entryCount} is not positive
     */
    public Builder<K, V> maxCacheSize(int entryCount) {
      Preconditions.requirePositive(entryCount, "maxCacheSize");
      this.maxCacheSize = entryCount;
      return this;
    }

    /**
     * Treats keys as the same if the function maps them to equal values. The batch function gets
     * the first of them, and may return its result under any.
     *
     * @param <K1> the keys
     * @param function maps a key to the value by which it is compared
     * @return this builder
     */
    public <K1 extends K> Builder<K1, V> cacheKey(Function<? super K1, ?> function) {
      Builder<K1, V> self = narrowKeyType();
      self.cacheKeyFunction = Preconditions.requireNonNull(function, "cacheKey");
      return self;
    }

    /**
     * Limits how long a load waits, queueing and the call together. There is no limit by default. A
     * call that has started runs on after the timeout, and its result is discarded; in a serial
     * scope or a transaction it is waited for.
     *
     * @param timeout the longest wait
     * @return this builder
     * @throws IllegalArgumentException if {@code timeout} is not positive
     */
    public Builder<K, V> timeout(Duration timeout) {
      this.timeoutNanos = Preconditions.toPositiveNanos(timeout, "timeout");
      return this;
    }

    /**
     * Puts keys in the same call only if the function maps them to equal values.
     *
     * @param <K1> the keys
     * @param function maps a key to its group
     * @return this builder
     */
    public <K1 extends K> Builder<K1, V> splitBy(Function<? super K1, ?> function) {
      Builder<K1, V> self = narrowKeyType();
      self.splitFunction = Preconditions.requireNonNull(function, "splitBy");
      return self;
    }

    /**
     * Limits the sum of the keys' weights in one call. A key that exceeds the limit by itself fails
     * alone, with {@link IllegalArgumentException}.
     *
     * @param <K1> the keys
     * @param weight the maximum
     * @param weigher returns a key's weight, which must not be negative
     * @return this builder
     * @throws IllegalArgumentException if {@code weight} is not positive
     */
    public <K1 extends K> Builder<K1, V> maxBatchWeight(
        long weight, ToLongFunction<? super K1> weigher) {
      Preconditions.requirePositive(weight, "maxBatchWeight");
      Builder<K1, V> self = narrowKeyType();
      self.weigher = Preconditions.requireNonNull(weigher, "weigher");
      self.maxBatchWeight = weight;
      return self;
    }

    /**
     * Limits the calls in flight, across scopes. The default is 4 for a shared loader, and
     * otherwise no limit. Calls for nested loads and calls inside a transaction are neither counted
     * nor delayed, because their waiting could deadlock.
     *
     * @param callCount the maximum
     * @return this builder
     * @throws IllegalArgumentException if {@code callCount} is not positive
     */
    public Builder<K, V> maxConcurrentCalls(int callCount) {
      Preconditions.requirePositive(callCount, "maxConcurrentCalls");
      this.maxConcurrentCalls = callCount;
      return this;
    }

    /**
     * Limits the calls that start in any interval of the given length, across scopes.
     *
     * @param callCount the maximum
     * @param period the length of the interval
     * @return this builder
     * @throws IllegalArgumentException if either argument is not positive
     */
    public Builder<K, V> rateLimit(int callCount, Duration period) {
      Preconditions.requirePositive(callCount, "rateLimit's callCount");
      this.ratePeriodNanos = Preconditions.toPositiveNanos(period, "rateLimit's period");
      this.rateCallCount = callCount;
      return this;
    }

    /**
     * Delays a batch that is not full, even past the checkpoint and the window. The default is
     * zero.
     *
     * @param linger the time from a batch's first key to its dispatch
     * @return this builder
     * @throws IllegalArgumentException if {@code linger} is negative
     */
    public Builder<K, V> linger(Duration linger) {
      this.lingerNanos = Preconditions.toNonNegativeNanos(linger, "linger");
      return this;
    }

    /**
     * Limits the keys that wait for a call, across scopes; a load beyond that is rejected with
     * {@link RejectedExecutionException}. The default is 1,000,000. Each batch that is still being
     * filled can exceed the limit by 1/16,384 of it.
     *
     * @param keyCount the maximum
     * @return this builder
     * @throws IllegalArgumentException if {@code keyCount} is not positive
     */
    public Builder<K, V> maxQueuedKeys(int keyCount) {
      Preconditions.requirePositive(keyCount, "maxQueuedKeys");
      this.maxQueuedKeys = keyCount;
      return this;
    }

    /**
     * Merges the batches of different scopes and of callers with no scope. A batch is dispatched
     * immediately while fewer than {@link #maxConcurrentCalls} are in flight, and otherwise joins
     * the next call. It never joins a call that has started, so a caller reads its own earlier
     * writes. Caches stay per scope, and nothing is merged from a serial scope or a transaction.
     *
     * <p>Only batches of equal identity are merged, and the function runs under that identity and
     * no other context. A failed call is retried in halves until the caller whose key fails it is
     * alone, so the function must be safe to repeat.
     *
     * @return this builder
     */
    public Builder<K, V> shared() {
      flags.add(LoaderConfig.Flag.SHARED);
      return this;
    }

    /**
     * Batches and caches across identities, for data that is the same for all of them. A call on
     * another thread then runs under no identity.
     *
     * @return this builder
     */
    public Builder<K, V> ignoreIdentity() {
      flags.add(LoaderConfig.Flag.IGNORE_IDENTITY);
      return this;
    }

    /**
     * Batches loads also from a transaction that a task of a parallel scope has begun. The function
     * runs outside that transaction, so it does not see its writes, and must not need a connection
     * from a pool that such transactions can exhaust.
     *
     * @return this builder
     */
    public Builder<K, V> ignoreTransaction() {
      flags.add(LoaderConfig.Flag.IGNORE_TRANSACTION);
      return this;
    }

    /**
     * Interrupts a call when no load waits for it any longer. By default it runs to its end,
     * because interrupting a virtual thread closes the socket or channel that it is using. A call
     * in a serial scope or a transaction is never interrupted.
     *
     * @return this builder
     */
    public Builder<K, V> interruptCalls() {
      flags.add(LoaderConfig.Flag.INTERRUPT_CALLS);
      return this;
    }

    Builder<K, V> forWrites() {
      flags.add(LoaderConfig.Flag.WRITES);
      return cache(false);
    }

    /**
     * Makes a load outside any scope throw {@link IllegalStateException}.
     *
     * @return this builder
     */
    public Builder<K, V> requireScope() {
      flags.add(LoaderConfig.Flag.REQUIRE_SCOPE);
      return this;
    }

    Builder<K, V> platform(Platform platform) {
      this.platform = platform;
      return this;
    }

    /**
     * Creates a loader with these options.
     *
     * @param <K1> the keys
     * @param <V1> the values
     * @param function fetches a batch of keys
     * @return a new loader
     */
    public <K1 extends K, V1 extends V> Loader<K1, V1> build(BatchFunction<K1, V1> function) {
      Preconditions.requireNonNull(function, "function");
      var limits =
          new LoaderLimits(
              maxBatchSize,
              maxBatchWeight,
              flags.contains(LoaderConfig.Flag.SHARED) && maxConcurrentCalls == 0
                  ? DEFAULT_SHARED_CONCURRENCY
                  : maxConcurrentCalls,
              rateCallCount,
              ratePeriodNanos,
              maxQueuedKeys,
              lingerNanos,
              timeoutNanos,
              maxCacheSize);
      var config =
          new LoaderConfig<K1>(
              name != null ? name : DefaultNames.newName(),
              limits,
              EnumSet.copyOf(flags),
              cacheKeyFunction,
              splitFunction,
              weigher,
              platform);
      BatchFunction.Producer<K1, V1> producer =
          function instanceof PerKeyFunction<K1, V1> perKey ? perKey.producer() : null;
      return new Loader<>(new LoaderState<>(config, function, producer));
    }

    @SuppressWarnings("unchecked")
    private <K1 extends K> Builder<K1, V> narrowKeyType() {
      return (Builder<K1, V>) this;
    }
  }
}
