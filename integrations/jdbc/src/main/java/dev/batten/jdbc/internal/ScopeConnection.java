package dev.batten.jdbc.internal;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The one physical connection that a scope borrows for its merged statements. It goes back to the
 * pool whenever no statement runs on it and none of its result sets is open. Thread-safe.
 */
final class ScopeConnection implements AutoCloseable {
  /** How long to wait for the pool between attempts to use the scope's own connection. */
  private static final long POLL_MILLIS = 5;

  private final DataSource pool;

  /** Held while waiting for the pool, so that concurrent calls borrow only one connection. */
  private final ReentrantLock borrowLock = new ReentrantLock();

  private volatile @Nullable Lease current;

  @GuardedBy("this")
  private final Set<OpenStatement> openStatements = new HashSet<>();

  @GuardedBy("this")
  private boolean closed;

  ScopeConnection(DataSource pool) {
    this.pool = pool;
  }

  /** Returns one for a scope that has ended, which keeps no statement open. */
  static ScopeConnection newClosed(DataSource pool) {
    var connection = new ScopeConnection(pool);
    synchronized (connection) {
      connection.closed = true;
    }
    return connection;
  }

  /** Returns the connection, in auto-commit mode. Follow with {@link Lease#endSending}. */
  Lease acquire() throws SQLException {
    borrowLock.lock();
    try {
      Lease lease = current;
      if (lease != null && lease.tryBeginSending()) {
        return lease;
      }
      Connection borrowed =
          lease != null && lease.isHeld()
              ? borrowUnless(lease::tryBeginSending)
              : pool.getConnection();
      if (borrowed != null) {
        current = Lease.adopt(borrowed);
      }
      return requireNonNull(current);
    } finally {
      borrowLock.unlock();
    }
  }

  /**
   * Returns a connection for one caller's exclusive use: the pool's or, if the pool has none free,
   * the scope's. That may be held only by result sets which cannot be closed until the caller has
   * continued, so scopes that waited for the pool alone could exhaust it.
   */
  Connection borrowExclusive(PoolProfile profile) throws SQLException {
    if (current == null) {
      return pool.getConnection();
    }
    var locked = new AtomicReference<Lease>();
    Connection borrowed =
        borrowUnless(() -> {
          Lease lease = requireNonNull(current);
          locked.set(lease);
          return lease.tryLock();
        });
    return borrowed != null
        ? borrowed
        : ExclusiveConnection.open(requireNonNull(locked.get()), profile);
  }

  /** Borrows from the pool, or returns null if {@code alternative} succeeds while that waits. */
  private @Nullable Connection borrowUnless(BooleanSupplier alternative) throws SQLException {
    var request = new CompletableFuture<Connection>();
    Thread.ofVirtual()
        .name("batten-borrow")
        .inheritInheritableThreadLocals(false)
        .start(() -> borrow(request));
    try {
      while (true) {
        try {
          return request.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException _) {
          if (alternative.getAsBoolean()) {
            abandon(request);
            return null;
          }
        }
      }
    } catch (ExecutionException e) {
      throw e.getCause() instanceof SQLException cause
          ? cause
          : new SQLException("The pool failed to provide a connection", e);
    } catch (InterruptedException e) {
      abandon(request);
      Thread.currentThread().interrupt();
      throw new SQLException("Interrupted while waiting for a connection", e);
    }
  }

  private void borrow(CompletableFuture<Connection> request) {
    try {
      request.complete(pool.getConnection());
    } catch (Throwable failure) {
      request.completeExceptionally(failure);
    }
  }

  private static void abandon(CompletableFuture<Connection> request) {
    var _ =
        request.thenAccept(connection -> {
          try {
            connection.close();
          } catch (SQLException e) {
            LoggerFactory.getLogger("dev.batten.jdbc")
                .warn("Failed to return an unused connection", e);
          }
        });
  }

  /** Has the statement closed at the end of the scope at the latest, or now if that has passed. */
  void track(OpenStatement statement) {
    synchronized (this) {
      if (!closed) {
        openStatements.add(statement);
        statement.setCloseListener(() -> untrack(statement));
        return;
      }
    }
    statement.close();
  }

  private synchronized void untrack(OpenStatement statement) {
    openStatements.remove(statement);
  }

  /** Closes the results that were never read, or never closed. */
  @Override
  public void close() {
    List<OpenStatement> remaining;
    synchronized (this) {
      closed = true;
      remaining = List.copyOf(openStatements);
    }
    remaining.forEach(OpenStatement::close);
  }
}
