package dev.batten.internal.batch;

import static java.util.Objects.requireNonNull;

import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A participant's most recent partition, and its unpublished counts. Confined to its thread. */
final class LoadCursor implements Participant.Attachment {
  private static final int MAX_UNPUBLISHED_LOADS = 4096;

  private @Nullable Partition partition;
  private int loadCount;
  private int missCount;

  /** The keys that the thread has deferred in a transaction of its own. */
  private @Nullable DeferredDirectLoads deferredDirectLoads;

  static LoadCursor of(Participant participant) {
    if (participant.getAttachment() instanceof LoadCursor cursor) {
      return cursor;
    }
    var cursor = new LoadCursor();
    participant.setAttachment(cursor);
    return cursor;
  }

  /** Returns whether the thread's loads can use its scope's queue and cache. */
  static boolean canBatch(Participant participant, LoaderState<?, ?> loader) {
    participant.checkMayUseScope();
    return sharesTransaction(participant.getScope(), loader)
        && !participant.isPinned(loader.getPinningDetector());
  }

  /** Returns whether the current thread's transaction lets it wait for the loader's calls. */
  static boolean sharesTransaction(Scope scope, LoaderState<?, ?> loader) {
    return scope.sharesTransaction()
        || (!scope.isSerial() && loader.getConfig().has(LoaderConfig.Flag.IGNORE_TRANSACTION));
  }

  /** Returns the identity by which the loader's loads on this thread are partitioned. */
  static @Nullable Object getIdentity(Participant participant, LoaderState<?, ?> loader) {
    Object identity = participant.getIdentity();
    return identity == null || loader.getConfig().has(LoaderConfig.Flag.IGNORE_IDENTITY)
        ? null
        : identity;
  }

  /** Returns the previous load's partition, if any key of the loader may use it unchecked. */
  @Nullable Partition findRecentPartition(Participant participant, LoaderState<?, ?> loader) {
    Partition last = partition;
    Scope scope = participant.getScope();
    // The previous load passed the other checks of canBatch, whose results cannot change.
    return last != null
            && last.isOnlyPartitionOf(loader)
            && !participant.wasPinned()
            && !scope.hasEnded()
            && scope.sharesTransaction()
        ? last
        : null;
  }

  /** Returns the key's partition, or null if the thread cannot use its scope's queue and cache. */
  <K> @Nullable Partition findPartition(Participant participant, LoaderState<K, ?> loader, K key) {
    Partition recent = findRecentPartition(participant, loader);
    if (recent != null) {
      return recent;
    }
    return canBatch(participant, loader)
        ? getPartition(participant, loader, loader.getSplitValue(key))
        : null;
  }

  /** Returns the partition for the thread's current identity. */
  Partition getPartition(
      Participant participant, LoaderState<?, ?> loader, @Nullable Object splitValue) {
    Object identity = getIdentity(participant, loader);
    Partition last = partition;
    if (last != null
        && last.getLoader() == loader
        && Objects.equals(last.getIdentity(), identity)
        && Objects.equals(last.getSplitValue(), splitValue)) {
      return last;
    }
    publishCounts();
    partition =
        ScopeDispatcher.of(participant.getScope())
            .getOrCreateCache(loader)
            .getOrCreatePartition(identity, splitValue);
    return partition;
  }

  DeferredDirectLoads getDeferredDirectLoads(Participant participant) {
    if (deferredDirectLoads == null) {
      deferredDirectLoads = new DeferredDirectLoads(participant);
    }
    return deferredDirectLoads;
  }

  /** Counts a load from the most recent partition. */
  void recordLoad(Participant participant, boolean hit) {
    missCount += hit ? 0 : 1;
    // A subtask ends without notice, so it has no later chance to publish.
    if (++loadCount >= MAX_UNPUBLISHED_LOADS || participant.getKind() == Participant.Kind.SUBTASK) {
      publishCounts();
    }
  }

  @Override
  public void publishCounts() {
    if (loadCount > 0) {
      requireNonNull(partition).getLoader().getStats().recordLoads(loadCount, missCount);
      loadCount = 0;
      missCount = 0;
    }
  }
}
