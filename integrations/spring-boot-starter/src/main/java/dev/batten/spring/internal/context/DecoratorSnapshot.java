package dev.batten.spring.internal.context;

import dev.batten.spi.ContextBridge.Snapshot;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.ReflectionUtils;

/**
 * The context that a {@link TaskDecorator} captured on one thread.
 *
 * <p>A snapshot is run by many threads concurrently, but a decorated runnable is written to be run
 * once: Spring Security's, for example, keeps per-run state in a field. Each run therefore takes
 * the one unused runnable and, once that has installed the context, decorates the next run's.
 *
 * <p>Decorators commonly clear their thread-locals when they finish instead of restoring them, so
 * the decorator is never run on a thread that has context of its own.
 */
final class DecoratorSnapshot implements Snapshot {

  /**
   * The snapshot under which a thread is running.
   *
   * @param installed false if the thread's thread-locals are still its own
   */
  private record Binding(DecoratorSnapshot snapshot, Thread thread, boolean installed) {}

  private static final ScopedValue<Binding> BINDING = ScopedValue.newInstance();
  private static final ScopedValue<Execution> EXECUTION = ScopedValue.newInstance();
  private static final SecurityBridge SECURITY_BRIDGE = new SecurityBridge();

  private final TaskDecorator decorator;
  private final Thread capturingThread = Thread.currentThread();

  /** Reinstalled inside the decorator, which may give all threads one mutable security context. */
  private final Snapshot securitySnapshot = SECURITY_BRIDGE.capture();

  /** Held from reading {@link #unusedRunnable} until its successor has been stored. */
  private final Semaphore permit = new Semaphore(1);

  private Runnable unusedRunnable;

  private DecoratorSnapshot(TaskDecorator decorator) {
    this.decorator = decorator;
    this.unusedRunnable = decorateNextRun();
  }

  /** Captures the calling thread's context, or the snapshot on whose behalf the thread runs. */
  static Snapshot capture(TaskDecorator decorator) {
    Binding binding = findBinding();
    return binding != null && !binding.installed()
        ? binding.snapshot()
        : new DecoratorSnapshot(decorator);
  }

  private static @Nullable Binding findBinding() {
    return BINDING.isBound() && BINDING.get().thread().equals(Thread.currentThread())
        ? BINDING.get()
        : null;
  }

  @Override
  public void run(Runnable action) {
    permit.acquireUninterruptibly();
    new Execution(action).execute();
  }

  /**
   * Leaves the thread's thread-locals unchanged. Tasks and calls that it starts get this context.
   */
  @Override
  public void runOnCallerThread(Runnable action) {
    Binding binding = findBinding();
    if (capturingThread.equals(Thread.currentThread())
        || (binding != null && equals(binding.snapshot()))) {
      action.run();
    } else {
      runBound(false, action);
    }
  }

  private void runBound(boolean installed, Runnable action) {
    ScopedValue.where(BINDING, new Binding(this, Thread.currentThread(), installed)).run(action);
  }

  private Runnable decorateNextRun() {
    return decorator.decorate(() -> {
      if (EXECUTION.isBound()) {
        EXECUTION.get().runAction();
      }
    });
  }

  /** One call of {@link #run}. It is confined to the calling thread, which holds the permit. */
  private final class Execution {
    private final Runnable action;
    private boolean started;
    private @Nullable Throwable failure;

    Execution(Runnable action) {
      this.action = action;
    }

    void execute() {
      try {
        ScopedValue.where(EXECUTION, this).run(unusedRunnable);
      } finally {
        if (!started) {
          permit.release();
        }
      }
      if (!started) {
        throw new IllegalStateException(
            "TaskDecorator %s did not run its task on the calling thread, as Batten requires"
                .formatted(decorator.getClass().getName()));
      }
      if (failure != null) {
        // Thrown outside the decorator, which might log the exception and discard it.
        ReflectionUtils.rethrowRuntimeException(failure);
      }
    }

    /** Called by the decorated runnable, with the context installed. */
    void runAction() {
      if (started) {
        return;
      }
      started = true;
      try {
        try {
          unusedRunnable = decorateNextRun();
        } finally {
          permit.release();
        }
        securitySnapshot.run(() -> runBound(true, action));
      } catch (RuntimeException | Error e) {
        failure = e;
      }
    }
  }
}
