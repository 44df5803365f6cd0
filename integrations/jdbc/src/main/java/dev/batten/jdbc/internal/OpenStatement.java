package dev.batten.jdbc.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** An executed statement, which stays open until each of its results is closed. Thread-safe. */
final class OpenStatement {
  private final PreparedStatement statement;
  private final Lease lease;

  /** Prepares the query as written, if that is needed to describe the result's columns. */
  private final Lease.@Nullable Use<PreparedStatement> describer;

  // Guarded by the lease.
  private @Nullable PreparedStatement describingStatement;
  private @Nullable ResultSetMetaData description;

  @GuardedBy("this")
  private int openResultCount;

  @GuardedBy("this")
  private @Nullable Runnable closeListener;

  private volatile boolean closed;

  OpenStatement(
      PreparedStatement statement,
      Lease lease,
      int resultCount,
      Lease.@Nullable Use<PreparedStatement> describer) {
    this.statement = statement;
    this.lease = lease;
    this.openResultCount = resultCount;
    this.describer = describer;
    lease.retain();
  }

  synchronized void setCloseListener(Runnable listener) {
    closeListener = listener;
  }

  boolean isClosed() {
    return closed;
  }

  Lease getLease() {
    return lease;
  }

  /**
   * Returns the query's metadata, or null if the result's own is the same. Needs {@link Lease#use}.
   */
  @Nullable ResultSetMetaData describe() throws SQLException {
    if (describer != null && description == null) {
      describingStatement = describer.call();
      description = describingStatement.getMetaData();
    }
    return description;
  }

  void onResultClosed() {
    boolean last;
    synchronized (this) {
      last = --openResultCount == 0;
    }
    if (last) {
      close();
    }
  }

  void close() {
    Runnable listener;
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
      listener = closeListener;
    }
    if (listener != null) {
      listener.run();
    }
    lease.closeWhenIdle(() -> {
      try (statement;
          var _ = describingStatement) {
        return true;
      } finally {
        lease.release();
      }
    });
  }
}
