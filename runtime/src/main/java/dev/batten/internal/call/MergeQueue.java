package dev.batten.internal.call;

import dev.batten.internal.util.Platform;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;

/**
 * A shared loader's waiting batches, and the order in which they get calls. Not thread-safe.
 *
 * <p>When a merged call fails, its parts are retried in two halves, and so on, which isolates a bad
 * key in a logarithmic number of calls. Retries alternate with new batches.
 */
final class MergeQueue {
  /** Merged calls that fail in a row, with no success between them, before retrying stops. */
  private static final int OUTAGE_FAILURE_COUNT = 12;

  /** The waiting batches that may share a call. */
  private static final class Partition {
    private final Queue<MergeableBatch> batches = new ArrayDeque<>();
    private long keyCount;
    private long weight;
    private int cancelledCount;

    void updateTotals(Batch batch, int sign) {
      keyCount += (long) sign * batch.getSize();
      weight += sign * batch.getWeight();
    }
  }

  /** Half the parts of a failed call, and that call's exception. */
  record Retry(List<MergeableBatch> parts, Throwable cause) {}

  private final LoaderLimits limits;

  /** In the order in which they are served. None is empty. */
  private final LinkedHashMap<MergeableBatch.MergeKey, Partition> partitions =
      new LinkedHashMap<>();

  private final Deque<Retry> retries = new ArrayDeque<>();
  private boolean servedRetryLast;
  private int consecutiveFailureCount;

  MergeQueue(LoaderLimits limits) {
    this.limits = limits;
  }

  boolean isEmpty() {
    return partitions.isEmpty() && retries.isEmpty();
  }

  /**
   * Queues a batch.
   *
   * @param mayReorder whether a partition that becomes full may overtake those that linger
   * @return whether only its identity keeps it from the batch that was queued before
   */
  boolean add(MergeableBatch batch, MergeableBatch.MergeKey key, boolean mayReorder) {
    Partition partition = partitions.get(key);
    boolean separatedByIdentity = false;
    if (partition == null) {
      separatedByIdentity =
          !partitions.isEmpty()
              && Objects.equals(partitions.lastEntry().getKey().splitValue(), key.splitValue());
      partition = new Partition();
      partition.batches.add(batch);
      partitions.put(key, partition);
    } else {
      partition.batches.add(batch);
    }
    partition.updateTotals(batch, 1);
    if (limits.lingerNanos() > 0 && mayReorder && isFull(partition)) {
      partitions.putFirst(key, partition);
    }
    return separatedByIdentity;
  }

  /** Drops cancelled batches, so that they cannot accumulate while the backend is stalled. */
  void onCancelled(MergeableBatch.MergeKey key) {
    Partition partition = partitions.get(key);
    if (partition != null && 2L * ++partition.cancelledCount >= partition.batches.size()) {
      partition.batches.removeIf(Batch::isFinished);
      partition.cancelledCount = 0;
      partition.keyCount = 0;
      partition.weight = 0;
      for (Batch remaining : partition.batches) {
        partition.updateTotals(remaining, 1);
      }
      if (partition.batches.isEmpty()) {
        partitions.remove(key);
      }
    }
  }

  private boolean isFull(Partition partition) {
    return partition.keyCount >= limits.maxBatchSize()
        || partition.weight >= limits.maxBatchWeight();
  }

  /** Returns how long the next call has to linger; zero or less if it need not. */
  long getLingerLeftNanos(Platform clock) {
    if (limits.lingerNanos() == 0 || !retries.isEmpty() || partitions.isEmpty()) {
      return 0;
    }
    Partition first = partitions.firstEntry().getValue();
    return isFull(first)
        ? 0
        : first.batches.element().getQueuedAtNanos() + limits.lingerNanos() - clock.nanoTime();
  }

  /**
   * Moves the next call's batches to {@code parts}. After an error, those not moved stay queued.
   *
   * @return whether they have lingered
   */
  boolean takeNextCall(List<MergeableBatch> parts) {
    if (!retries.isEmpty()
        && (!servedRetryLast || partitions.isEmpty() || limits.lingerNanos() > 0)) {
      parts.addAll(retries.element().parts);
      retries.remove();
      servedRetryLast = true;
      return false;
    }
    servedRetryLast = false;
    if (partitions.isEmpty()) {
      return false;
    }
    Map.Entry<MergeableBatch.MergeKey, Partition> first = partitions.firstEntry();
    Partition partition = first.getValue();
    boolean lingered = limits.lingerNanos() > 0 && !isFull(partition);
    takeBatches(partition, parts);
    if (partition.batches.isEmpty()) {
      partitions.remove(first.getKey());
    } else {
      partitions.putLast(first.getKey(), partition);
    }
    return lingered;
  }

  private void takeBatches(Partition partition, List<MergeableBatch> parts) {
    long remainingKeys = limits.maxBatchSize();
    long remainingWeight = limits.maxBatchWeight();
    for (MergeableBatch batch;
        (batch = partition.batches.peek()) != null;
        partition.batches.remove()) {
      if (!batch.isFinished()) {
        if (batch.getSize() > remainingKeys || batch.getWeight() > remainingWeight) {
          return;
        }
        remainingKeys -= batch.getSize();
        remainingWeight -= batch.getWeight();
        parts.add(batch);
      }
      partition.updateTotals(batch, -1);
    }
  }

  void onCallSucceeded() {
    consecutiveFailureCount = 0;
  }

  /**
   * Queues the halves of a merged call that failed.
   *
   * @return what to fail instead, if so many calls have failed that the backend must be down
   */
  List<Retry> onMergedCallFailed(List<MergeableBatch> parts, Throwable cause) {
    consecutiveFailureCount = Math.min(consecutiveFailureCount + 1, OUTAGE_FAILURE_COUNT);
    if (consecutiveFailureCount == OUTAGE_FAILURE_COUNT) {
      List<Retry> abandoned = new ArrayList<>(retries);
      abandoned.add(new Retry(parts, cause));
      retries.clear();
      return List.copyOf(abandoned);
    }
    int middle = parts.size() / 2;
    var firstHalf = new Retry(parts.subList(0, middle), cause);
    var secondHalf = new Retry(parts.subList(middle, parts.size()), cause);
    retries.add(firstHalf);
    retries.add(secondHalf);
    return List.of();
  }
}
