package dev.batten.internal.batch;

import dev.batten.internal.scope.Scope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides which queued batches a flush holds back. A batch is held while sibling tasks are still
 * upstream of it, waiting for a loader that its own loads have already been through: they will
 * probably add their keys next. The batch with the lowest depth is never held, so a flush always
 * makes progress.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class HoldPolicy {
  /** The loaders that have an unfinished batch for which a task waits. */
  private long awaitedLoaders;

  /** For each of those, by bit index, the lowest depth of such a batch. */
  private int @Nullable [] minDepths;

  /** Lets the batches hold those of a greater depth. */
  void addUpstream(List<ScopedBatch> batches, Scope scope) {
    long now = 0;
    for (int i = 0; i < batches.size(); i++) {
      ScopedBatch batch = batches.get(i);
      long bit = batch.getPartition().getLoaderBit();
      if (batch.isFinished() || !batch.isAwaited() || bit == 0 || batch.getParentChain() != null) {
        continue;
      }
      if (batch.isDispatched()) {
        now = now == 0 ? scope.getPlatform().nanoTime() : now;
        if (!scope.isSerial() && batch.observeProgress(now) >= scope.getConfig().windowNanos()) {
          continue;
        }
      } else if (batch.getLoader().getLimits().lingerNanos() > 0) {
        continue;
      }
      if (minDepths == null) {
        minDepths = new int[Long.SIZE];
      }
      int index = Long.numberOfTrailingZeros(bit);
      boolean first = (awaitedLoaders & bit) == 0;
      minDepths[index] = first ? batch.getDepth() : Math.min(minDepths[index], batch.getDepth());
      awaitedLoaders |= bit;
    }
  }

  /** Returns false for a batch that no set of upstream batches could hold. */
  static boolean isCandidate(ScopedBatch batch) {
    return batch.getUpstreamLoaders() != 0 && batch.getParentChain() == null && !batch.isFull();
  }

  boolean isHeld(ScopedBatch batch) {
    if (minDepths == null || !isCandidate(batch)) {
      return false;
    }
    for (long bits = batch.getUpstreamLoaders() & awaitedLoaders; bits != 0; bits &= bits - 1) {
      if (minDepths[Long.numberOfTrailingZeros(bits)] < batch.getDepth()) {
        return true;
      }
    }
    return false;
  }
}
