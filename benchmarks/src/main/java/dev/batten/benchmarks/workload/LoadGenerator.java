package dev.batten.benchmarks.workload;

import dev.batten.benchmarks.model.Sample;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;

/**
 * Sends requests for the duration of an iteration. JMH's own threads are unsuitable: JMH adds up
 * the rate of each thread, which overstates virtual threads that run one after another.
 */
public sealed interface LoadGenerator {

  /** Sends the request with a given index, and verifies the response. */
  @FunctionalInterface
  interface RequestSender {
    void send(int requestIndex) throws Exception;
  }

  /** Returns how many requests are expected to be in progress concurrently. */
  int clientCount();

  /** Sends at least one request, and returns when all have completed. */
  Sample run(RequestSender sender, Duration duration) throws Exception;

  static LoadGenerator ofVirtualClients(int clientCount) {
    return new ClosedLoop(clientCount, false);
  }

  static LoadGenerator ofPlatformClients(int clientCount) {
    return new ClosedLoop(clientCount, true);
  }

  /** Each client sends its next request when its previous one has completed. */
  record ClosedLoop(int clientCount, boolean platformThreads) implements LoadGenerator {
    @Override
    public Sample run(RequestSender sender, Duration duration) throws Exception {
      var latencyNanos = new Histogram(2);
      List<Future<Histogram>> clients = new ArrayList<>();
      Thread.Builder threads = platformThreads ? Thread.ofPlatform().daemon() : Thread.ofVirtual();
      var timing =
          Sample.Timing.measure(() -> {
            long startNanos = System.nanoTime();
            for (int i = 0; i < clientCount; i++) {
              int clientIndex = i;
              clients.add(
                  startTask(threads, () -> runClient(sender, clientIndex, startNanos, duration)));
            }
            for (var client : clients) {
              latencyNanos.add(client.get());
            }
          });
      return Sample.of(timing, latencyNanos);
    }

    /** The first request's latency includes the time that its thread waited to be scheduled. */
    private Histogram runClient(
        RequestSender sender, int clientIndex, long startNanos, Duration duration)
        throws Exception {
      var latencyNanos = new Histogram(2);
      int requestIndex = clientIndex;
      long deadlineNanos = startNanos + duration.toNanos();
      long nowNanos = startNanos;
      do {
        long sentNanos = nowNanos;
        sender.send(requestIndex);
        requestIndex += clientCount;
        nowNanos = System.nanoTime();
        latencyNanos.recordValue(nowNanos - sentNanos);
      } while (nowNanos - deadlineNanos < 0);
      return latencyNanos;
    }
  }

  /**
   * Requests arrive at a fixed rate, each on a new virtual thread. Latency is measured from the
   * scheduled arrival time, so a stall counts against every request that it delays.
   */
  record OpenLoop(int requestsPerSecond) implements LoadGenerator {
    @Override
    public int clientCount() {
      return 16;
    }

    @Override
    public Sample run(RequestSender sender, Duration duration) throws Exception {
      var latencyNanos = new Histogram(2);
      List<Future<Long>> requests = new ArrayList<>();
      long intervalNanos = Duration.ofSeconds(1).toNanos() / requestsPerSecond;
      var timing =
          Sample.Timing.measure(() -> {
            long startNanos = System.nanoTime();
            for (int i = 0; i * intervalNanos <= duration.toNanos(); i++) {
              requests.add(sendAt(sender, i, startNanos + i * intervalNanos));
            }
            for (var request : requests) {
              latencyNanos.recordValue(request.get());
            }
          });
      return Sample.of(timing, latencyNanos);
    }

    /** Waits until {@code arrivalNanos}, starts the request, and returns its future latency. */
    private static Future<Long> sendAt(RequestSender sender, int requestIndex, long arrivalNanos) {
      while (System.nanoTime() - arrivalNanos < 0) {
        LockSupport.parkNanos(arrivalNanos - System.nanoTime());
      }
      return startTask(
          Thread.ofVirtual(),
          () -> {
            sender.send(requestIndex);
            return System.nanoTime() - arrivalNanos;
          });
    }
  }

  /** Runs {@code task} on a new thread. The future reports its result or its exception. */
  static <T> Future<T> startTask(Thread.Builder threads, Callable<T> task) {
    var future = new FutureTask<>(task);
    threads.start(future);
    return future;
  }
}
