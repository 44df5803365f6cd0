package dev.batten;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import kotlin.Unit;
import org.jetbrains.lincheck.LincheckKt;
import org.jetbrains.lincheck.jvm.agent.InstrumentationMode;

/**
 * A thread that keeps Lincheck's instrumentation installed until it is stopped. Lincheck's own
 * {@code check} installs and removes it each time, which discards the compiled code as well.
 */
final class InstrumentedExecutor {
  private final ExecutorService executor = Executors.newSingleThreadExecutor(this::newThread);
  private volatile Thread thread;

  private Thread newThread(Runnable worker) {
    thread = Thread.ofPlatform().daemon().unstarted(() -> runInstrumented(worker));
    return thread;
  }

  private static void runInstrumented(Runnable worker) {
    LincheckKt.withLincheckTestContext(
        InstrumentationMode.MODEL_CHECKING,
        () -> {
          worker.run();
          return Unit.INSTANCE;
        });
  }

  <T> T call(Callable<T> task) throws ExecutionException, InterruptedException {
    return executor.submit(task).get();
  }

  /** Waits until the instrumentation has been removed. */
  void stop() throws InterruptedException {
    executor.shutdown();
    if (thread != null) {
      thread.join();
    }
  }
}
