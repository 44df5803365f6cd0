package dev.batten;

/** A thread that is never started: a test platform runs its task on another thread instead. */
final class NoOpThread extends Thread {
  private final Runnable task;

  NoOpThread(String name, Runnable task) {
    super(null, null, name, 0, false);
    this.task = task;
  }

  Runnable getTask() {
    return task;
  }
}
