package dev.batten.graphql;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchScope;
import dev.batten.Loader;
import graphql.ExecutionInput;
import graphql.GraphQL;
import graphql.execution.ExecutionContext;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.dataloader.DataLoader;
import org.dataloader.DataLoaderRegistry;
import org.dataloader.DelegatingDataLoader;
import org.dataloader.stats.Statistics;
import org.jspecify.annotations.Nullable;

/**
 * A view of an execution's java-dataloader registry that dispatches at the scope's checkpoint.
 *
 * <p>The engine dispatches once it has invoked all the fetchers of a level. A forked fetcher may
 * not have run by then, and its key would never be dispatched. So the engine is given this view, in
 * which a dispatch is a load from a Batten loader and thus happens when no fetcher can run.
 *
 * <p>A key waits for its level's dispatch, as it does without Batten. Only a key that may have
 * missed that dispatch, such as a chained or delayed one, requests its own.
 */
final class CheckpointRegistry extends DataLoaderRegistry {
  private static final Loader<String, String> CHECKPOINT =
      Loader.builder().name("java-dataloader").cache(false).build(_ -> Map.of());

  /** The registry of an execution that was given none. It rejects registrations. */
  private static final DataLoaderRegistry DEFAULT_REGISTRY =
      ExecutionInput.newExecutionInput("{}").build().getDataLoaderRegistry();

  /** The invocation of the forked fetcher that is running on the current thread. */
  private static final ScopedValue<Invocation> INVOCATION = ScopedValue.newInstance();

  /** A fetcher's registry, and how often that had been dispatched when the engine invoked it. */
  private record Invocation(CheckpointRegistry registry, int dispatchCount) {}

  private final DataLoaderRegistry registry;
  private final Supplier<FetchScope> scope;
  private final Map<DataLoader<?, ?>, DataLoader<?, ?>> views = new ConcurrentHashMap<>();
  private final AtomicInteger dispatchCount = new AtomicInteger();
  private final AtomicBoolean requested = new AtomicBoolean();

  /** The running fetchers, external futures and dispatches, any of which may lead to more keys. */
  private final AtomicInteger activityCount = new AtomicInteger();

  /** Whether the engine dispatches each level through this view. Set before any fetcher runs. */
  private boolean dispatchedByEngine;

  CheckpointRegistry(DataLoaderRegistry registry, Supplier<FetchScope> scope) {
    this.registry = registry;
    this.scope = scope;
  }

  static boolean isNeededFor(DataLoaderRegistry registry) {
    return !registry.equals(DEFAULT_REGISTRY);
  }

  /** Makes the engine, which has this view as its registry, dispatch only through it. */
  void configureEngine(ExecutionContext context) {
    // These two modes dispatch each loader directly. Their purpose, chained loads, works here too.
    GraphQL.unusualConfiguration(context.getGraphQLContext())
        .dataloaderConfig()
        .enableDataLoaderChaining(false)
        .enableDataLoaderExhaustedDispatching(false);
    dispatchedByEngine = true;
  }

  /**
   * Wraps a fetcher that the engine is invoking now, and that will be forked.
   *
   * @param blocksEngine whether the fetcher runs on the engine's thread after all, as it does in a
   *     transaction; the engine then cannot dispatch while the fetcher waits
   */
  BatchScope.Task<@Nullable Object, Exception> wrapFetcher(
      BatchScope.Task<@Nullable Object, Exception> fetcher, BooleanSupplier blocksEngine) {
    int countAtInvocation = dispatchCount.get();
    return () -> {
      var invocation = new Invocation(this, blocksEngine.getAsBoolean() ? -1 : countAtInvocation);
      // The check after the fetcher covers a loader that it used directly, bypassing this view.
      return ScopedValue.where(INVOCATION, invocation)
          .<@Nullable Object, Exception>call(() -> onQueued(fetcher.call()));
    };
  }

  void beginActivity() {
    activityCount.incrementAndGet();
  }

  /** Dispatches once nothing else is in progress, even if the engine's dispatch is disabled. */
  void endActivity() {
    if (activityCount.decrementAndGet() == 0) {
      requestDispatch();
    }
  }

  @Override
  public void dispatchAll() {
    dispatchCount.incrementAndGet();
    requestDispatch();
  }

  boolean hasQueuedKeys() {
    return registry.dispatchDepth() > 0;
  }

  private boolean isEngineDispatchPending() {
    return dispatchedByEngine
        && INVOCATION.isBound()
        && INVOCATION.get().equals(new Invocation(this, dispatchCount.get()));
  }

  private void requestDispatch() {
    if (!requested.get() && hasQueuedKeys() && requested.compareAndSet(false, true)) {
      FetchScope current = scope.get();
      current.runAfterFlush(CHECKPOINT, () -> dispatchNow(current.getFutures()));
    }
  }

  private void dispatchNow(ExternalFutures futures) {
    requested.set(false);
    // Selected first: one loader's results start fetchers, which begin to fill the next loader.
    var loaders = registry.getDataLoaders().stream().filter(it -> it.dispatchDepth() > 0).toList();
    futures.track(() ->
        CompletableFuture.allOf(
            loaders.stream().map(DataLoader::dispatch).toArray(CompletableFuture<?>[]::new)));
  }

  /** Requests a dispatch for a key that has just been queued, unless the engine's is to come. */
  private <T extends @Nullable Object> T onQueued(T future) {
    if (isEngineDispatchPending()) {
      return future;
    }
    if (BatchScope.isActive()) {
      requestDispatch();
    } else {
      scope.get().getFutures().handleExternalEvent(this::requestDispatch);
    }
    return future;
  }

  @Override
  @SuppressWarnings("unchecked") // A view has the types of its loader.
  public <K, V> @Nullable DataLoader<K, V> getDataLoader(String key) {
    DataLoader<K, V> loader = registry.getDataLoader(key);
    return loader == null
        ? null
        : (DataLoader<K, V>) views.computeIfAbsent(loader, _ -> new NotifyingDataLoader<>(loader));
  }

  @Override
  public <K, V> DataLoader<K, V> computeIfAbsent(
      String key, Function<String, DataLoader<?, ?>> mappingFunction) {
    registry.computeIfAbsent(key, mappingFunction);
    return requireNonNull(getDataLoader(key));
  }

  @Override
  public <K, V> DataLoader<K, V> registerAndGet(String key, DataLoader<?, ?> loader) {
    registry.register(key, loader);
    return requireNonNull(getDataLoader(key));
  }

  @Override
  public DataLoaderRegistry register(DataLoader<?, ?> loader) {
    registry.register(loader);
    return this;
  }

  @Override
  public DataLoaderRegistry register(String key, DataLoader<?, ?> loader) {
    registry.register(key, loader);
    return this;
  }

  @Override
  public DataLoaderRegistry unregister(String key) {
    registry.unregister(key);
    return this;
  }

  @Override
  public DataLoaderRegistry combine(DataLoaderRegistry other) {
    return registry.combine(other);
  }

  @Override
  public List<DataLoader<?, ?>> getDataLoaders() {
    return registry.getDataLoaders();
  }

  @Override
  public Map<String, DataLoader<?, ?>> getDataLoadersMap() {
    return registry.getDataLoadersMap();
  }

  @Override
  public Set<String> getKeys() {
    return registry.getKeys();
  }

  @Override
  public Statistics getStatistics() {
    return registry.getStatistics();
  }

  /** Notifies the registry of each load, which may come from any thread at any time. */
  private final class NotifyingDataLoader<K, V> extends DelegatingDataLoader<K, V> {
    NotifyingDataLoader(DataLoader<K, V> loader) {
      super(loader);
    }

    @Override
    public CompletableFuture<V> load(K key) {
      return onQueued(super.load(key));
    }

    @Override
    public CompletableFuture<V> load(K key, @Nullable Object keyContext) {
      return onQueued(super.load(key, keyContext));
    }

    @Override
    public CompletableFuture<List<V>> loadMany(List<K> keys) {
      return onQueued(super.loadMany(keys));
    }

    @Override
    public CompletableFuture<List<V>> loadMany(List<K> keys, List<Object> keyContexts) {
      return onQueued(super.loadMany(keys, keyContexts));
    }

    @Override
    public CompletableFuture<Map<K, V>> loadMany(Map<K, ?> keysAndContexts) {
      return onQueued(super.loadMany(keysAndContexts));
    }
  }
}
