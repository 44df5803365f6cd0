package dev.batten.internal.monitor;

import dev.batten.FlushReason;
import dev.batten.LoaderStats;
import java.util.EnumMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/** The thread-safe counters from which a loader's {@link LoaderStats} are read. */
public final class StatsCounter {
  private final LongAdder hitCount = new LongAdder();
  private final LongAdder missCount = new LongAdder();
  private final LongAdder scopelessLoadCount = new LongAdder();
  private final LongAdder failedCallCount = new LongAdder();
  private final LongAdder failedKeyCount = new LongAdder();
  private final LongAdder keyCount = new LongAdder();

  /** Index i counts the calls with more than 2^(i-1) keys and at most 2^i. */
  private final AtomicLongArray callsBySize = new AtomicLongArray(Integer.SIZE);

  private final AtomicLongArray callsByReason = new AtomicLongArray(FlushReason.values().length);

  /** Creates counters that are all zero. */
  public StatsCounter() {}

  public void recordLoads(int loadCount, int misses) {
    if (misses > 0) {
      missCount.add(misses);
    }
    if (misses < loadCount) {
      hitCount.add(loadCount - misses);
    }
  }

  public void recordScopelessLoads(int loadCount) {
    scopelessLoadCount.add(loadCount);
  }

  @SuppressWarnings("EnumOrdinal") // The ordinal is never persisted.
  public void recordCall(int size, FlushReason reason) {
    keyCount.add(size);
    callsBySize.incrementAndGet(Integer.SIZE - Integer.numberOfLeadingZeros(size - 1));
    callsByReason.incrementAndGet(reason.ordinal());
  }

  public void recordFailedCall() {
    failedCallCount.increment();
  }

  public void recordFailedKeys(int count) {
    if (count > 0) {
      failedKeyCount.add(count);
    }
  }

  public LoaderStats snapshot() {
    var batchSizes = new TreeMap<Long, Long>();
    for (int i = 0; i < callsBySize.length(); i++) {
      if (callsBySize.get(i) > 0) {
        batchSizes.put(1L << i, callsBySize.get(i));
      }
    }
    var flushes = new EnumMap<FlushReason, Long>(FlushReason.class);
    FlushReason[] reasons = FlushReason.values();
    long callCount = 0;
    for (int i = 0; i < reasons.length; i++) {
      long count = callsByReason.get(i);
      flushes.put(reasons[i], count);
      callCount += count;
    }
    long hits = hitCount.sum();
    return new LoaderStats(
        hits + missCount.sum(),
        hits,
        callCount,
        keyCount.sum(),
        failedCallCount.sum(),
        failedKeyCount.sum(),
        scopelessLoadCount.sum(),
        batchSizes,
        flushes);
  }
}
