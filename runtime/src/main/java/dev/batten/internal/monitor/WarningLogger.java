package dev.batten.internal.monitor;

import dev.batten.internal.util.Platform;
import dev.batten.internal.util.StackFrames;
import dev.batten.internal.util.Strings;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs one loader's warnings, each at a bounded rate. No message contains a key. */
public final class WarningLogger {
  /** The number of consecutive single-key calls in one scope that is reported as a loop. */
  public static final int LOOP_CALL_COUNT = 20;

  /** How long a wait lasts before it is reported. */
  public static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(10);

  private static final Logger LOGGER = LoggerFactory.getLogger("dev.batten");
  private static final int MAX_DISTINCT_WARNINGS = 64;
  private static final int MAX_STACKS = 5;
  private static final int MAX_FRAMES = 32;
  private static final long NEVER = Long.MIN_VALUE;

  private final String loaderLabel;
  private final Set<Object> loggedWarnings = ConcurrentHashMap.newKeySet();
  private final AtomicLong lastStallReportNanos = new AtomicLong(NEVER);

  /** Creates a logger whose messages begin with {@code loaderLabel}. */
  public WarningLogger(String loaderLabel) {
    this.loaderLabel = loaderLabel;
  }

  /** Logs on a new thread, since the current one may be the timer and an appender may block. */
  public static void logAsync(Platform platform, Runnable logStatement) {
    platform.start(platform.newThread("batten-log", logStatement, false));
  }

  /** Logs the stacks of the first few threads that block a scope. */
  public static void warnScopeStalled(List<Thread> blockedThreads, boolean serial) {
    var stacks = new StringBuilder();
    for (Thread thread : blockedThreads.subList(0, Math.min(blockedThreads.size(), MAX_STACKS))) {
      stacks.append('\n').append(Strings.escapeControlCharacters(thread.toString()));
      stacks.append(' ').append(thread.getState());
      Arrays.stream(thread.getStackTrace())
          .limit(MAX_FRAMES)
          .forEach(frame -> stacks.append("\n\tat ").append(frame));
    }
    LOGGER.warn(
        "A BatchScope has made no progress for over 10 s, with {} thread(s) blocked. Tasks and batch"
            + " functions run on other threads than their caller, so they cannot take a lock that it"
            + " holds.{}{}",
        blockedThreads.size(),
        serial
            ? " The scope is serial, so a task can wait for another only through the Pending from"
                + " BatchScope.fork, and not through a latch or a future."
            : "",
        stacks);
  }

  /** Logs why a load in a scope was not batched, once for each cause. */
  public void warnDirectCall(String cause) {
    if (isFirstOccurrence(cause)) {
      LOGGER.warn(
          "{} did not batch a load at {}. {}", loaderLabel, StackFrames.findCallSite(), cause);
    }
  }

  public void warnIdentityPreventsMerging(Platform platform) {
    if (isFirstOccurrence("identity")) {
      logAsync(
          platform,
          () ->
              LOGGER.warn(
                  "{} is shared, but its waiting batches cannot be merged because their identities differ."
                      + " If its function does not depend on the identity, build it with ignoreIdentity().",
                  loaderLabel));
    }
  }

  public void warnScopelessLoad() {
    if (isFirstOccurrence("scopeless")) {
      LOGGER.warn(
          "{} was used outside a scope at {}, so each load is a separate call. Wrap the work in"
              + " BatchScope.call or BatchScope.map, or build the loader with shared().",
          loaderLabel,
          StackFrames.findCallSite());
    }
  }

  public void warnLoop(StackTraceElement callSite) {
    if (isFirstOccurrence(callSite)) {
      LOGGER.warn(
          "{} made {} one-key calls in a row from {}. A plain loop or a sequential stream waits for"
              + " each key before requesting the next: use BatchScope.map, BatchScope.mapping,"
              + " loadAll or defer.",
          loaderLabel,
          LOOP_CALL_COUNT,
          callSite);
    }
  }

  public void warnWindowExpired(String blockingThread) {
    if (isFirstOccurrence("window")) {
      LOGGER.warn(
          "{} was flushed by the window, because {} delayed the flush. Move long computation out of"
              + " the scope, or set a shorter window.",
          loaderLabel,
          blockingThread);
    }
  }

  /** Returns whether a stall may be logged now. A hung backend stalls many batches together. */
  public boolean tryAcquireStallReport(long nowNanos) {
    long last = lastStallReportNanos.get();
    return (last == NEVER || nowNanos - last >= STALL_NANOS)
        && lastStallReportNanos.compareAndSet(last, nowNanos);
  }

  public void warnStall(int loadCount, String awaitedEvent) {
    LOGGER.warn(
        "{} has kept {} load(s) parked for over 10 s, waiting for {}. Set a timeout on the loader"
            + " to bound the wait.",
        loaderLabel,
        loadCount,
        awaitedEvent);
  }

  private boolean isFirstOccurrence(Object warning) {
    return !loggedWarnings.contains(warning)
        && loggedWarnings.size() < MAX_DISTINCT_WARNINGS
        && loggedWarnings.add(warning);
  }
}
