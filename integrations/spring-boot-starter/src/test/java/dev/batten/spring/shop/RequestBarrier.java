package dev.batten.spring.shop;

import java.util.concurrent.CountDownLatch;
import org.springframework.stereotype.Component;

/** Blocks each request until the expected number of requests have arrived. */
@Component
public class RequestBarrier {

  private volatile CountDownLatch remaining = new CountDownLatch(0);

  public void expect(int requests) {
    remaining = new CountDownLatch(requests);
  }

  void await() throws InterruptedException {
    CountDownLatch latch = remaining;
    latch.countDown();
    latch.await();
  }
}
