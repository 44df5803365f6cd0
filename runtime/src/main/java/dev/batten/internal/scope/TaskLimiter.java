package dev.batten.internal.scope;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Counts a scope's live tasks, and limits how many of them {@code map} starts. A throttled map
 * starts more as its own items end; the watchdog resumes one whose items never do. Guarded by the
 * scope's lock.
 */
public final class TaskLimiter {
  private static final int LIMIT_INCREMENT = 20_000;

  /** A source of tasks that can be throttled. */
  public interface Client {
    /** Starts as many workers as the limit allows. */
    void startWorkers();

    /** Returns whether an item has started since the previous call of this method. */
    boolean hasProgressed();
  }

  private int liveTaskCount;
  private int limit = LIMIT_INCREMENT;
  private @Nullable Set<Client> throttled;

  TaskLimiter() {}

  void addLiveTasks(int delta) {
    liveTaskCount += delta;
  }

  /** Returns the number of live tasks. Without the lock the result may be stale. */
  public int getLiveTaskCount() {
    return liveTaskCount;
  }

  /** Returns how many more tasks may start. Without the lock the result may be stale. */
  public int getRemainingCapacity() {
    return limit - liveTaskCount;
  }

  public void throttle(Client client) {
    if (throttled == null) {
      throttled = new LinkedHashSet<>();
    }
    throttled.add(client);
  }

  public void remove(Client client) {
    if (throttled != null) {
      throttled.remove(client);
    }
  }

  /** Returns whether the limit is reached and no throttled client has progressed lately. */
  boolean isStalled() {
    boolean stalled = getRemainingCapacity() <= 0 && throttled != null;
    for (Client client : getThrottled()) {
      stalled &= !client.hasProgressed();
    }
    return stalled;
  }

  void raiseLimit() {
    limit = liveTaskCount + LIMIT_INCREMENT;
  }

  void resumeThrottled() {
    getThrottled().forEach(Client::startWorkers);
  }

  private List<Client> getThrottled() {
    return throttled == null ? List.of() : List.copyOf(throttled);
  }
}
