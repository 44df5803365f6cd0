package dev.batten.internal.trace;

import dev.batten.BatchEvent;
import dev.batten.FlushReason;
import dev.batten.internal.util.Strings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Collects a {@code Trace}'s events in bounded memory. Loads, which are many, take no lock; calls
 * take this object's monitor.
 */
public final class TraceBuffer {
  static final int MAX_BATCHES = 10_000;
  static final int MAX_LOADERS = 1_000;

  /** The name under which loaders past {@link #MAX_LOADERS} are counted together. */
  static final String OTHER_LOADERS = "(other loaders)";

  /** One loader's counts, which include the calls that were not kept. */
  public record Totals(
      String loader,
      long loads,
      long hits,
      long scopeless,
      long calls,
      long keys,
      long failures,
      long windowFlushes) {}

  /**
   * A recording at one moment.
   *
   * @param loaders in the order of their first event
   * @param batches in the order of their start
   */
  public record Snapshot(
      List<Totals> loaders,
      List<BatchEvent> batches,
      List<SingleKeyCallDetector.Run> runs,
      boolean trackedAllLines) {

    public long calls() {
      return loaders.stream().mapToLong(Totals::calls).sum();
    }

    public long getCallCount(String loader) {
      for (Totals totals : loaders) {
        if (totals.loader().equals(loader)) {
          return totals.calls();
        }
      }
      if (loaders.size() > MAX_LOADERS) {
        throw new IllegalStateException(
            "A trace counts the first %s loader names separately, and %s is not among them."
                    .formatted(
                        TraceFormat.formatNumber(MAX_LOADERS),
                        Strings.escapeControlCharacters(loader))
                + " Record a smaller piece of code.");
      }
      return 0;
    }
  }

  /** Pairs a call's end with its start: both are reported by one thread. */
  private record CallId(long thread, String loader, long startNanos) {
    CallId(BatchEvent call) {
      this(Thread.currentThread().threadId(), call.loader(), call.startNanos());
    }
  }

  private static final class LoaderCounters {
    final String loader;
    final LongAdder loads = new LongAdder();
    final LongAdder hits = new LongAdder();
    final LongAdder scopeless = new LongAdder();

    // Guarded by the buffer's monitor.
    private long calls;
    private long keys;
    private long failures;
    private long windowFlushes;

    LoaderCounters(String loader) {
      this.loader = loader;
    }

    Totals toTotals() {
      return new Totals(
          loader, loads.sum(), hits.sum(), scopeless.sum(), calls, keys, failures, windowFlushes);
    }
  }

  /** Read freely, written under this. */
  private final Map<String, LoaderCounters> countersByName = new ConcurrentHashMap<>();

  // Guarded by this.
  private final List<LoaderCounters> allCounters = new ArrayList<>();
  private final List<BatchEvent> batches = new ArrayList<>();
  private final Map<CallId, Integer> runningCallIndexes = new HashMap<>();
  private final SingleKeyCallDetector runs = new SingleKeyCallDetector();

  public void recordLoad(String loader, int keys, int hits, boolean scopeless) {
    LoaderCounters counters = getCounters(loader);
    counters.loads.add(keys);
    counters.hits.add(hits);
    if (scopeless) {
      counters.scopeless.add(keys);
    }
  }

  /** Counts a call at its start, because a per-key function's waiters can leave before its end. */
  public synchronized void recordCallStart(BatchEvent call) {
    LoaderCounters counters = getCounters(call.loader());
    counters.calls++;
    counters.keys += call.size();
    if (call.reason() == FlushReason.WINDOW) {
      counters.windowFlushes++;
    }
    runs.add(call);
    if (batches.size() < MAX_BATCHES) {
      runningCallIndexes.put(new CallId(call), batches.size());
      batches.add(call);
    }
  }

  public synchronized void recordCallEnd(BatchEvent call) {
    if (call.failure() != null) {
      getCounters(call.loader()).failures++;
    }
    Integer index = runningCallIndexes.remove(new CallId(call));
    if (index != null) {
      batches.set(index, call);
    }
  }

  public synchronized Snapshot snapshot() {
    long now = System.nanoTime();
    List<BatchEvent> calls = new ArrayList<>(batches);
    for (int index : runningCallIndexes.values()) {
      calls.set(index, withEndTime(calls.get(index), now));
    }
    calls.sort(Comparator.comparingLong(call -> call.startNanos() - now));
    return new Snapshot(
        allCounters.stream().map(LoaderCounters::toTotals).toList(),
        List.copyOf(calls),
        runs.getRuns(),
        runs.trackedAllLines());
  }

  private LoaderCounters getCounters(String loader) {
    @Nullable LoaderCounters known = countersByName.get(loader);
    return known != null ? known : addCounters(loader);
  }

  private synchronized LoaderCounters addCounters(String loader) {
    boolean fits = allCounters.size() < MAX_LOADERS || countersByName.containsKey(loader);
    return countersByName.computeIfAbsent(
        fits ? loader : OTHER_LOADERS,
        name -> {
          LoaderCounters counters = new LoaderCounters(name);
          allCounters.add(counters);
          return counters;
        });
  }

  private static BatchEvent withEndTime(BatchEvent call, long now) {
    return new BatchEvent(
        call.loader(),
        call.size(),
        call.reason(),
        call.startNanos(),
        call.queued(),
        Duration.ofNanos(now - call.startNanos()),
        null,
        call.heldBy(),
        call.site(),
        call.directCause());
  }
}
