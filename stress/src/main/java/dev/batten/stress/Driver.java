package dev.batten.stress;

import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Runs random programs from many concurrent clients, against one set of loaders. */
final class Driver implements AutoCloseable {
  private static final int VIRTUAL_CLIENT_COUNT = 62;
  private static final int PLATFORM_CLIENT_COUNT = 2;
  private static final Duration PROGRAM_TIMEOUT = Duration.ofSeconds(60);

  private record RunningProgram(Program program, long startNanos) {}

  private final Queue<String> violations = new ConcurrentLinkedQueue<>();
  private final Map<Thread, RunningProgram> runningPrograms = new ConcurrentHashMap<>();
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Thread.ofPlatform().daemon().factory());

  /** These threads outlive every run, so that a leak through their thread-locals is measurable. */
  private final ExecutorService platformClients =
      Executors.newFixedThreadPool(PLATFORM_CLIENT_COUNT, Thread.ofPlatform().daemon().factory());

  private final ProgramExecutor executor = new ProgramExecutor(timer, violations);
  private final LongSupplier seeds;

  Driver(LongSupplier seeds) throws SQLException {
    this.seeds = seeds;
    timer.setRemoveOnCancelPolicy(true);
    timer.prestartCoreThread();
  }

  /** Returns the number of scopes opened, nested ones included. */
  long getScopeCount() {
    return executor.getScopeCount();
  }

  /**
   * Runs programs until {@link #getScopeCount} reaches {@code totalScopeCount} or {@code
   * maxDuration} has elapsed, and waits for them to end.
   *
   * @throws AssertionError with the seed of a program that violated an invariant or timed out
   */
  void runPrograms(long totalScopeCount, Duration maxDuration)
      throws InterruptedException, SQLException {
    long deadlineNanos = System.nanoTime() + maxDuration.toNanos();
    var runningClients = new CountDownLatch(VIRTUAL_CLIENT_COUNT + PLATFORM_CLIENT_COUNT);
    Runnable client =
        () -> {
          while (getScopeCount() < totalScopeCount
              && deadlineNanos - System.nanoTime() > 0
              && violations.isEmpty()) {
            runProgram(Generator.generateProgram(seeds.getAsLong()));
          }
          runningClients.countDown();
        };
    for (int i = 0; i < PLATFORM_CLIENT_COUNT; i++) {
      platformClients.execute(client);
    }
    for (int i = 0; i < VIRTUAL_CLIENT_COUNT; i++) {
      Thread.startVirtualThread(client);
    }
    while (!runningClients.await(1, TimeUnit.SECONDS) && violations.isEmpty()) {
      reportTimeout();
    }
    if (violations.isEmpty()) {
      executor.checkResources();
    }
    if (!violations.isEmpty()) {
      throw new AssertionError(violations.peek());
    }
  }

  private void runProgram(Program program) {
    runningPrograms.put(Thread.currentThread(), new RunningProgram(program, System.nanoTime()));
    try {
      executor.checkProgram(program);
    } catch (Exception | Error e) {
      violations.add(program.describeViolation("threw " + Jvm.formatStackTrace(e)));
    } finally {
      runningPrograms.remove(Thread.currentThread());
    }
  }

  private void reportTimeout() {
    runningPrograms.values().stream()
        .filter(running -> System.nanoTime() - running.startNanos() > PROGRAM_TIMEOUT.toNanos())
        .findAny()
        .map(running ->
            running.program().describeViolation("timed out; thread dump in " + Jvm.dumpThreads()))
        .ifPresent(violations::add);
  }

  @Override
  public void close() throws SQLException {
    platformClients.shutdownNow();
    timer.shutdownNow();
    executor.close();
  }
}
