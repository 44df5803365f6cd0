package dev.batten.internal.scope;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.ChildJvm.runJvm;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.newEchoLoader;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestWork.loadWithBlockedSibling;
import static dev.batten.testing.TestWork.loadWithBusySibling;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.testing.RecordingBatchFunction;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Errors of the JVM fail one request, and leave the runtime usable. */
@Tag("extended")
class VmErrorTest {
  static final class StackOverflow {
    @SuppressWarnings("InfiniteRecursion")
    private static void loadWhileUnwinding(Runnable load) {
      try {
        loadWhileUnwinding(load);
      } catch (StackOverflowError _) {
        load.run(); // It overflows too, at a different point in each frame, until one has room.
      }
    }

    static void main() throws Exception {
      var shared =
          Loader.builder().shared().maxConcurrentCalls(1).build(new RecordingBatchFunction());
      List<Runnable> loads =
          List.of(() -> shared.load(1), () -> BatchScope.map(range(3), shared::load));
      loads.forEach(Runnable::run); // A class whose initialiser overflows can never be used again.
      for (int run : range(10)) {
        Thread thread =
            Thread.ofPlatform()
                .stackSize(256 << 10)
                .start(() -> loadWhileUnwinding(loads.get(run % 2)));
        thread.join();
        assertThat(BatchScope.map(range(3), shared::load)).isEqualTo(expectedValues(3));
      }
      System.out.println("finished");
    }
  }

  @Test
  void load_stackOverflowsAtAnyPoint_leavesSharedLoaderUsable() throws Exception {
    assertThat(runJvm(StackOverflow.class)).contains("finished");
  }

  static final class FullHeap {
    private static final AtomicReference<Object[]> HEAD = new AtomicReference<>(new Object[0]);

    private static void fillHeapFor(Duration duration) throws InterruptedException {
      long endNanos = System.nanoTime() + duration.toNanos();

      while (System.nanoTime() - endNanos < 0) {
        try {
          HEAD.set(new Object[] {HEAD.get()});
        } catch (OutOfMemoryError _) {
          Thread.sleep(1);
        }
      }
    }

    static void main() throws Exception {
      var loader = newEchoLoader("echo");
      var done = new AtomicBoolean();
      Thread client =
          Thread.ofPlatform()
              .daemon()
              .start(() -> {
                while (!done.get()) {
                  try {
                    loadWithBusySibling(loader);
                  } catch (OutOfMemoryError _) {
                    Thread.onSpinWait();
                  }
                }
              });
      waitUntil(() -> loader.stats().calls() > 2);
      fillHeapFor(Duration.ofSeconds(3));
      HEAD.set(null);
      done.set(true);
      loadWithBlockedSibling(newEchoLoader("later")); // Only the timer can flush this load.
      System.out.println("finished after " + client.getName());
    }
  }

  @Test
  void timer_heapTemporarilyFull_keepsRunning() throws Exception {
    assertThat(runJvm(FullHeap.class, "-Xmx32m", "-XX:+UseSerialGC")).contains("finished");
  }
}
