package dev.batten.benchmarks.handler;

import dev.batten.benchmarks.workload.RequestHandler;
import dev.batten.benchmarks.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** The JDK's own cost of a virtual thread per key that parks once: no loader and no backend. */
public final class ThreadBaseline<K> implements RequestHandler<K> {
  private final Workload<K> workload;

  public ThreadBaseline(Workload<K> workload) {
    this.workload = workload;
  }

  @Override
  public List<K> handle(List<K> keys) throws InterruptedException {
    List<K> values = new ArrayList<>(keys);
    var threads = new Thread[keys.size()];
    var started = new CountDownLatch(threads.length);
    var finished = new CountDownLatch(threads.length);
    var released = new AtomicBoolean();
    for (int i = 0; i < threads.length; i++) {
      int index = i;
      threads[i] =
          Thread.startVirtualThread(() -> {
            started.countDown();
            while (!released.get()) {
              LockSupport.park();
            }
            values.set(index, workload.getExpectedValue(keys.get(index)));
            finished.countDown();
          });
    }
    started.await();
    released.set(true);
    for (Thread thread : threads) {
      LockSupport.unpark(thread);
    }
    finished.await();
    return values;
  }
}
