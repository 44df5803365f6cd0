package dev.batten.graphql;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/** Records threads, and blocks them until they are interrupted. */
final class BlockedThreads {
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

  /** Records the calling thread, which is about to block in some other way. */
  void addCurrentThread() {
    threads.add(Thread.currentThread());
  }

  String block() throws InterruptedException {
    addCurrentThread();
    new CountDownLatch(1).await();
    throw new AssertionError("the latch is never counted down");
  }

  void awaitThreads(int count) {
    BlogFixture.waitUntil(() -> threads.size() == count);
  }

  void awaitRelease() {
    BlogFixture.waitUntil(() -> threads.stream().noneMatch(Thread::isAlive));
  }
}
