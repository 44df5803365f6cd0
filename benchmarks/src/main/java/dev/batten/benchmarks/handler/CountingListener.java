package dev.batten.benchmarks.handler;

import dev.batten.BatchEvent;
import dev.batten.BatchListener;
import java.util.concurrent.atomic.LongAdder;

/** A listener that does as much work as one that exports metrics. */
public final class CountingListener implements BatchListener {
  private final LongAdder keyCount = new LongAdder();
  private final LongAdder callCount = new LongAdder();

  @Override
  public void onLoad(String loader, int keys, int hits, boolean scopeless) {
    keyCount.add(keys);
  }

  @Override
  public void onCallEnd(BatchEvent call) {
    callCount.increment();
  }
}
