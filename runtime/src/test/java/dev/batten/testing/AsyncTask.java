package dev.batten.testing;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.Await.waitUntilParked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.batten.BatchScope;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/** Work on a thread that the test can observe and interrupt. */
public record AsyncTask<T>(Thread thread, FutureTask<T> result) {

  /** Starts the work outside any scope, as another request would. */
  public static <T> AsyncTask<T> start(Callable<T> work) {
    return start(Thread.ofVirtual().inheritInheritableThreadLocals(false).factory(), work);
  }

  public static <T> AsyncTask<T> start(ThreadFactory factory, Callable<T> work) {
    var result = new FutureTask<>(work);
    Thread thread = factory.newThread(result);
    thread.start();
    return new AsyncTask<>(thread, result);
  }

  /** Starts the work in the current scope. */
  public static <T> AsyncTask<T> startInScope(Callable<T> work) {
    return start(BatchScope.threadFactory(), work);
  }

  /** Waits until the thread has parked in Batten. */
  public AsyncTask<T> awaitParked() {
    waitUntilParked(thread);
    return this;
  }

  /** Waits until the thread has parked anywhere: a caller with no scope does so at a semaphore. */
  public AsyncTask<T> awaitBlocked() {
    waitUntil(() -> LockSupport.getBlocker(thread) != null);
    return this;
  }

  public T get() throws InterruptedException, ExecutionException {
    return result.get();
  }

  public Throwable getFailure() {
    Throwable thrown = catchThrowable(result::get);
    assertThat(thrown).isInstanceOf(ExecutionException.class);
    return thrown.getCause();
  }

  /** Interrupts the thread, and returns what its work then threw. */
  public Throwable interrupt() {
    thread.interrupt();
    return getFailure();
  }
}
