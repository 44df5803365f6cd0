package dev.batten.jdbc.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A physical connection, and a count of the calls and statements that use it. Thread-safe. */
final class Lease {
  private final Connection connection;

  /** Whether the last user returns the connection to its pool. */
  private final boolean borrowed;

  private final boolean restoresManualCommit;

  /** Work that may use the connection. */
  interface Use<T extends @Nullable Object> {
    T call() throws SQLException;
  }

  /**
   * Held for every use of the connection or of its results: drivers do not expect concurrent ones.
   */
  private final ReentrantLock useLock = new ReentrantLock();

  /** Run by whichever thread next releases {@link #useLock}. */
  private final Queue<Use<?>> pendingCloses = new ConcurrentLinkedQueue<>();

  @GuardedBy("this")
  private int referenceCount = 1;

  /** The references held by calls that are about to send statements, or are sending them. */
  @GuardedBy("this")
  private int senderCount = 1;

  /** Whether a {@link ExclusiveConnection} has the exclusive right to send statements. */
  @GuardedBy("this")
  private boolean locked;

  @GuardedBy("this")
  private boolean broken;

  private Lease(Connection connection, boolean borrowed, boolean restoresManualCommit) {
    this.connection = connection;
    this.borrowed = borrowed;
    this.restoresManualCommit = restoresManualCommit;
  }

  /** Wraps a connection from the pool, as after {@link #tryBeginSending}. */
  static Lease adopt(Connection connection) throws SQLException {
    try {
      boolean manualCommit = !connection.getAutoCommit();
      if (manualCommit) {
        connection.setAutoCommit(true);
      }
      return new Lease(connection, true, manualCommit);
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  /** Wraps a connection that the application holds, and closes itself. */
  static Lease of(Connection connection) {
    return new Lease(connection, false, false);
  }

  Connection getConnection() {
    return connection;
  }

  /** The wait for another use is interruptible, so that a slow statement cannot delay a timeout. */
  @SuppressWarnings("LockNotBeforeTry")
  <T extends @Nullable Object> T use(Use<T> use) throws SQLException {
    try {
      if (!useLock.tryLock()) {
        useLock.lockInterruptibly();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      var cancelled =
          new CancellationException("Interrupted while another statement used the connection");
      cancelled.initCause(e);
      throw cancelled; // As an interrupted wait for a merged statement does.
    }
    try {
      return use.call();
    } finally {
      useLock.unlock();
      runPendingCloses();
    }
  }

  /** Closes something now, or after the current use, without waiting for that. */
  void closeWhenIdle(Use<?> close) {
    pendingCloses.add(close);
    runPendingCloses();
  }

  private void runPendingCloses() {
    while (!pendingCloses.isEmpty() && !useLock.isHeldByCurrentThread() && useLock.tryLock()) {
      try {
        Use<?> close = pendingCloses.poll();
        if (close != null) {
          close.call();
        }
      } catch (SQLException _) {
        markBroken(); // Its caller may have moved on.
      } finally {
        useLock.unlock();
      }
    }
  }

  /** Returns whether the connection may have gone back to the pool once its statements closed. */
  boolean isBorrowed() {
    return borrowed;
  }

  /** Adds a reference, unless the connection has been returned, is broken or is locked. */
  synchronized boolean tryBeginSending() {
    boolean usable = isHeld() && !broken && !locked;
    referenceCount += usable ? 1 : 0;
    senderCount += usable ? 1 : 0;
    return usable;
  }

  void endSending() throws SQLException {
    synchronized (this) {
      senderCount--;
    }
    release();
  }

  /** As {@link #tryBeginSending}, but excludes other senders until {@link #unlock}. */
  synchronized boolean tryLock() {
    if (senderCount > 0 || !tryBeginSending()) {
      return false;
    }
    locked = true;
    return true;
  }

  void unlock() throws SQLException {
    synchronized (this) {
      locked = false;
    }
    endSending();
  }

  synchronized boolean isHeld() {
    return referenceCount > 0;
  }

  /** Adds a reference, for a caller that holds one. */
  synchronized void retain() {
    referenceCount++;
  }

  synchronized void markBroken() {
    broken = true;
  }

  void release() throws SQLException {
    boolean healthy;
    synchronized (this) {
      if (--referenceCount > 0 || !borrowed) {
        return;
      }
      healthy = !broken;
    }
    try (connection) {
      if (restoresManualCommit && healthy) {
        connection.setAutoCommit(false);
      }
    }
  }
}
