package dev.batten.internal.scope;

import dev.batten.internal.util.Platform;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Empty virtual threads that queue behind the ones already started. Once they have all run, a
 * subtask created before them has very likely run too, however busy the scheduler is.
 */
final class SchedulerProbe {
  /** Each carrier has its own submission queue, so several chains of threads are needed. */
  private static final int CHAIN_COUNT = 4;

  private static final int CHAIN_LENGTH = 3;

  private final Platform platform;
  private final AtomicInteger runningChainCount = new AtomicInteger(CHAIN_COUNT);

  SchedulerProbe(Platform platform) {
    this.platform = platform;
  }

  void start() {
    for (int i = 0; i < CHAIN_COUNT; i++) {
      startChain(CHAIN_LENGTH);
    }
  }

  private void startChain(int length) {
    if (length == 0) {
      runningChainCount.decrementAndGet();
    } else {
      platform.start(platform.newThread("batten-probe", () -> startChain(length - 1), false));
    }
  }

  boolean isComplete() {
    return runningChainCount.get() == 0;
  }
}
