package dev.batten.benchmarks.handler;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.workload.RequestHandler;
import dev.batten.benchmarks.workload.Workload;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The least that a blocking loader on virtual threads has to do, as a lower bound on Batten's
 * overhead: a scoped value and an inheritable thread-local per task, a cache, a lock, and a thread
 * per backend call. It has no timer, cancellation, context propagation, limit or statistics, and it
 * hangs if a task blocks on anything but a load.
 *
 * <p>An instance serves one request.
 */
public final class MinimalLoader<K> {
  // A real loader needs both bindings to find its scope from a task's own subtasks.
  private static final ScopedValue<MinimalLoader<?>> SCOPED_LOADER = ScopedValue.newInstance();
  private static final ThreadLocal<MinimalLoader<?>> INHERITED_LOADER =
      new InheritableThreadLocal<>();

  private final Backend<K> backend;
  private final ReentrantLock lock = new ReentrantLock();
  private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();

  @GuardedBy("lock")
  private final Map<K, Batch<K>> cache = new HashMap<>();

  @GuardedBy("lock")
  private Batch<K> queuedBatch = new Batch<>();

  /** Tasks that have neither finished nor parked. The queued batch is dispatched at zero. */
  @GuardedBy("lock")
  private int runnableTaskCount;

  /** The keys of one call. The lists are modified only under the loader's lock. */
  private static final class Batch<K> {
    private final List<K> keys = new ArrayList<>();
    private final List<Thread> waiters = new ArrayList<>();
    private volatile @Nullable Map<K, K> results;
  }

  private MinimalLoader(Backend<K> backend, int taskCount) {
    this.backend = backend;
    this.runnableTaskCount = taskCount;
  }

  /** Returns a handler that runs a task per key, like {@code BatchScope.map}. */
  public static <K> RequestHandler<K> createMap(Backend<K> backend, Workload<K> workload) {
    return keys -> new MinimalLoader<>(backend, keys.size()).runTasks(keys, workload);
  }

  private List<K> runTasks(List<K> keys, Workload<K> workload) throws InterruptedException {
    List<K> values = new ArrayList<>(keys);
    var finished = new CountDownLatch(keys.size());
    for (int i = 0; i < keys.size(); i++) {
      int index = i;
      Thread.startVirtualThread(() -> {
        INHERITED_LOADER.set(this);
        try {
          ScopedValue.where(SCOPED_LOADER, this)
              .run(() -> values.set(index, workload.applyRounds(keys.get(index), this::load)));
        } catch (RuntimeException e) {
          failure.compareAndSet(null, e);
        } finally {
          onTaskExit();
          finished.countDown();
        }
      });
    }
    finished.await();
    RuntimeException firstFailure = failure.get();
    if (firstFailure != null) {
      throw firstFailure;
    }
    return values;
  }

  private K load(K key) {
    if (!equals(SCOPED_LOADER.get())) {
      throw new IllegalStateException("load was called from another request's task");
    }
    Batch<K> batch;
    lock.lock();
    try {
      batch = cache.putIfAbsent(key, queuedBatch);
      if (batch == null) {
        batch = queuedBatch;
        batch.keys.add(key);
      }
      if (batch.results == null) {
        batch.waiters.add(Thread.currentThread());
        decrementRunnableTaskCount();
      }
    } finally {
      lock.unlock();
    }
    Map<K, K> results;
    while ((results = batch.results) == null) {
      LockSupport.park();
    }
    return requireNonNull(results.get(key));
  }

  private void onTaskExit() {
    lock.lock();
    try {
      decrementRunnableTaskCount();
    } finally {
      lock.unlock();
    }
  }

  @GuardedBy("lock")
  private void decrementRunnableTaskCount() {
    if (--runnableTaskCount == 0 && !queuedBatch.keys.isEmpty()) {
      Batch<K> batch = queuedBatch;
      queuedBatch = new Batch<>();
      Thread.startVirtualThread(() -> callBackend(batch));
    }
  }

  private void callBackend(Batch<K> batch) {
    Map<K, K> results = Map.of();
    try {
      results = backend.fetch(batch.keys);
    } catch (RuntimeException e) {
      failure.compareAndSet(null, e);
    }
    lock.lock();
    try {
      runnableTaskCount += batch.waiters.size();
      batch.results = results;
    } finally {
      lock.unlock();
    }
    batch.waiters.forEach(LockSupport::unpark);
  }
}
