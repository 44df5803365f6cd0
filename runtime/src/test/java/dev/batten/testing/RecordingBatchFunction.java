package dev.batten.testing;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.toResultMap;

import dev.batten.BatchFunction;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** Maps key {@code n} to {@code "vn"}, has no value for negative keys, and records its calls. */
public final class RecordingBatchFunction implements BatchFunction<Integer, String> {
  public final Queue<List<Integer>> calls = new ConcurrentLinkedQueue<>();
  public final AtomicInteger running = new AtomicInteger();
  public final AtomicInteger maxConcurrency = new AtomicInteger();
  public final AtomicInteger interrupted = new AtomicInteger();
  private final CountDownLatch released;

  public RecordingBatchFunction() {
    this(false);
  }

  private RecordingBatchFunction(boolean blocks) {
    released = new CountDownLatch(blocks ? 1 : 0);
  }

  /** Returns a function whose calls block until {@link #release}. */
  public static RecordingBatchFunction blocking() {
    return new RecordingBatchFunction(true);
  }

  @Override
  public Map<Integer, String> fetch(List<Integer> keys) throws InterruptedException {
    maxConcurrency.accumulateAndGet(running.incrementAndGet(), Math::max);
    calls.add(List.copyOf(keys));
    try {
      released.await();
      return toResultMap(keys.stream().filter(key -> key >= 0).toList(), key -> "v" + key);
    } catch (InterruptedException e) {
      interrupted.incrementAndGet();
      throw e;
    } finally {
      running.decrementAndGet();
    }
  }

  public void release() {
    released.countDown();
  }

  public void awaitCalls(int count) {
    waitUntil(() -> calls.size() >= count);
  }

  public List<Integer> getSizes() {
    return calls.stream().map(List::size).toList();
  }

  public List<Integer> getKeys() {
    return calls.stream().flatMap(List::stream).toList();
  }
}
