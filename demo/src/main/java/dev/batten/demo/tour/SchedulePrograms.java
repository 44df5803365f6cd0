package dev.batten.demo.tour;

import static dev.batten.demo.tour.TourLoaders.newPrefixFunction;
import static dev.batten.demo.tour.TourLoaders.users;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import dev.batten.BatchScope;
import dev.batten.Loader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/** When a batch is sent, and in which order tasks run. */
final class SchedulePrograms {
  private SchedulePrograms() {}

  static Object checkpoint() {
    var early = BatchScope.fork(() -> users.load(1));
    var late = BatchScope.fork(() -> BatchScope.fork(() -> users.load(2)).get());
    return List.of(early.get(), late.get());
  }

  static Object grace() throws InterruptedException {
    var longGrace = BatchScope.options().grace(ofMinutes(1)).window(ofMinutes(1));
    return longGrace.map(
        List.of(1, 20),
        id -> {
          Thread.sleep(id);
          return users.load(id);
        });
  }

  static Object graceEnds() {
    var loaded = new CountDownLatch(1);
    var blocked =
        BatchScope.fork(() -> {
          loaded.await();
          return users.load(2);
        });
    String first = users.load(1);
    loaded.countDown();
    return List.of(first, blocked.get());
  }

  static Object linger() throws InterruptedException {
    var lingering =
        Loader.builder().name("users").linger(ofSeconds(1)).build(newPrefixFunction("user"));
    return BatchScope.map(
        List.of(1, 20),
        id -> {
          Thread.sleep(id);
          return lingering.load(id);
        });
  }

  static Object microtaskOrder() {
    List<String> order = new ArrayList<>();
    var serial = BatchScope.options().serial();
    serial.run(() -> {
      BatchScope.fork(() -> {
        order.add("A");
        return BatchScope.fork(() -> order.add("B"));
      });
      BatchScope.fork(() -> order.add("C"));
    });
    return order;
  }

  static Object busyTask() {
    var loaded = new AtomicBoolean();
    BatchScope.fork(() -> {
      while (!loaded.get()) {
        Thread.onSpinWait();
      }
      return null;
    });
    try {
      return users.load(1) + ", while the task was busy";
    } finally {
      loaded.set(true);
    }
  }
}
