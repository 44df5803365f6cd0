package dev.batten.internal.call;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.FlushReason;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.SpinLock;
import dev.batten.internal.util.VmErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Merges a shared loader's batches across scopes, as a database's group commit does. Batches queue
 * here while one thread, the leader, waits for the loader's permits. The leader then takes all that
 * fit in one call, and a new leader is started if any remain.
 */
@SuppressWarnings("GuardedBy") // The checker does not know SpinLock.
public final class BatchMerger {
  private final LoaderState<?, ?> loader;
  private final Platform platform;

  /** Whether a leader has been elected and no thread has yet taken the role. */
  private final AtomicBoolean leaderPending = new AtomicBoolean();

  private final SpinLock lock = new SpinLock();

  @GuardedBy("lock")
  private final MergeQueue queue;

  @GuardedBy("lock")
  private boolean hasLeader;

  @GuardedBy("lock")
  private boolean lingerScheduled;

  /** Whether the last call to end failed. It spares a successful call the lock. */
  private volatile boolean failing;

  BatchMerger(LoaderState<?, ?> loader, LoaderLimits limits, Platform platform) {
    this.loader = loader;
    this.queue = new MergeQueue(limits);
    this.platform = platform;
  }

  public void submit(MergeableBatch batch) {
    MergeableBatch.MergeKey key = batch.getMergeKey();
    boolean separatedByIdentity;
    VmErrors.checkStackHeadroom(); // A request's stack must not fail an update of shared state.
    lock.lock();
    try {
      separatedByIdentity = !batch.isFinished() && queue.add(batch, key, !hasLeader);
    } finally {
      unlockAndElectLeader();
    }
    if (separatedByIdentity) {
      loader.getWarnings().warnIdentityPreventsMerging(platform);
    }
  }

  /** Called when no load waits any longer for a batch that was submitted and has not started. */
  public void onCancelled(MergeableBatch batch) {
    MergeableBatch.MergeKey key = batch.getMergeKey();
    update(() -> queue.onCancelled(key));
  }

  /** Starts a leader if one is needed and an error has kept it from starting. */
  public void ensureLeader() {
    update(() -> {});
  }

  /** Starts a platform thread as leader, if the virtual one has not found a carrier. */
  public void startFallbackLeader() {
    if (leaderPending.get()) {
      platform.startFallbackThread(loader.getCallThreadName(), new Leader(), false);
    }
  }

  private void update(Runnable action) {
    VmErrors.checkStackHeadroom();
    lock.lock();
    try {
      action.run();
    } finally {
      unlockAndElectLeader();
    }
  }

  private void unlockAndElectLeader() {
    Thread leaderThread = null;
    try {
      if (!hasLeader && !queue.isEmpty() && !scheduleLinger()) {
        leaderThread = platform.newThread(loader.getCallThreadName(), new Leader(), false);
        hasLeader = true;
        leaderPending.set(true);
      }
    } finally {
      lock.unlock();
    }
    if (leaderThread != null) {
      startLeader(leaderThread);
    }
  }

  private void startLeader(Thread leaderThread) {
    try {
      platform.start(leaderThread);
    } catch (OutOfMemoryError e) {
      if (leaderPending.compareAndSet(true, false)) {
        resign();
      }
      throw e;
    }
  }

  private void resign() {
    lock.lock();
    hasLeader = false;
    lock.unlock();
  }

  /** Returns whether the next call has to linger, and schedules an election for afterwards. */
  @GuardedBy("lock")
  private boolean scheduleLinger() {
    long remainingNanos = queue.getLingerLeftNanos(platform);
    if (remainingNanos > 0 && !lingerScheduled) {
      platform.schedule(remainingNanos, () -> update(() -> lingerScheduled = false));
      lingerScheduled = true;
    }
    return remainingNanos > 0;
  }

  /** One call, from its wait for permits to its results. Each step survives a full heap. */
  private final class Leader implements Runnable {
    private final List<MergeableBatch> parts = new ArrayList<>();
    private final BatchCall call = new BatchCall(loader, parts);
    private final Runnable acquirePermits = this::acquirePermits;
    private final Runnable takeParts = this::takeParts;
    private final Runnable deliverOutcome = this::deliverOutcome;
    private boolean taken;
    private @Nullable List<MergeQueue.Retry> abandoned;

    @Override
    public void run() {
      if (!leaderPending.compareAndSet(true, false)) {
        return;
      }
      VmErrors.retryWhileOutOfMemory(acquirePermits);
      call.adoptPermits();
      try {
        VmErrors.retryWhileOutOfMemory(takeParts);
        if (!parts.isEmpty()) {
          parts.getFirst().runInSharedScope(parts, call::runWithPermits);
        }
      } catch (Throwable t) {
        call.setFailure(t);
      } finally {
        call.releasePermits();
      }
      VmErrors.retryWhileOutOfMemory(deliverOutcome);
    }

    private void acquirePermits() {
      while (true) {
        try {
          loader.getCallLimiter().acquire(true, 0);
          return;
        } catch (InterruptedException _) {
          // The runtime never interrupts a leader, and the queued batches still need one.
        }
      }
    }

    private void takeParts() {
      lock.lock();
      try {
        if (!taken) {
          taken = true;
          hasLeader = false;
          if (queue.takeNextCall(parts)) {
            call.overrideReason(FlushReason.LINGER);
          }
        }
      } finally {
        unlockAndElectLeader();
      }
    }

    private void deliverOutcome() {
      Throwable failure = call.getFailure();
      if (failure == null && failing && !parts.isEmpty()) {
        failing = false;
        update(queue::onCallSucceeded);
      }
      if (failure == null
          || parts.size() <= 1
          || loader.getConfig().has(LoaderConfig.Flag.WRITES)) {
        call.completeParts(true);
        return;
      }
      call.completeParts(false);
      update(() -> {
        if (abandoned == null) {
          failing = true;
          abandoned = queue.onMergedCallFailed(parts, failure);
        }
      });
      for (MergeQueue.Retry retry : requireNonNull(abandoned)) {
        for (Batch batch : retry.parts()) {
          batch.submit(() -> batch.endCall(retry.cause(), false));
        }
      }
    }
  }
}
