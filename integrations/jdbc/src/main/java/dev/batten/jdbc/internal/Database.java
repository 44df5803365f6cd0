package dev.batten.jdbc.internal;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.batten.BatchScope;
import dev.batten.spi.ScopeLocal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A wrapped pool, and what has been learned about it and its queries. Thread-safe. */
public final class Database {
  /** Bounds the memory of the cached analyses, by the total length of their SQL. */
  private static final long MAX_CACHED_CHARACTERS = 4_000_000;

  private static final int CHARACTERS_PER_ENTRY = 1_000;

  private final DataSource pool;
  private final ScopeLocal<ScopeConnection> scopeConnection;

  private final Cache<String, Query> queries =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_CACHED_CHARACTERS)
          .<String, Query>weigher((sql, _) -> sql.length() + CHARACTERS_PER_ENTRY)
          .build();

  /** The results of {@link DatabaseMetaData}'s constant methods. */
  private final Map<Object, Object> metaDataAnswers = new ConcurrentHashMap<>();

  private volatile @Nullable PoolProfile profile;

  /**
   * Creates the state of a pool, without connecting.
   *
   * @param pool the application's pool
   */
  public Database(DataSource pool) {
    this.pool = pool;
    this.scopeConnection = ScopeLocal.withInitial(() -> new ScopeConnection(pool));
  }

  /** Borrows a connection for one caller's exclusive use. */
  Connection connect() throws SQLException {
    PoolProfile known = profile;
    if (known != null && BatchScope.isActive()) {
      return getScopeConnection().borrowExclusive(known);
    }
    Connection connection = pool.getConnection();
    if (profile == null) {
      try {
        profile = PoolProfile.read(connection);
      } catch (SQLException | RuntimeException e) {
        connection.close();
        throw e;
      }
    }
    return connection;
  }

  PoolProfile getProfile() throws SQLException {
    if (profile == null) {
      synchronized (this) { // The tasks of a first scope would otherwise each borrow a connection.
        if (profile == null) {
          connect().close();
        }
      }
    }
    return requireNonNull(profile);
  }

  Query getQuery(String sql) throws SQLException {
    PoolProfile known = getProfile();
    return queries.get(sql, _ -> new Query(sql, known, this::getScopeConnection));
  }

  ScopeConnection getScopeConnection() {
    ScopeConnection connection = scopeConnection.get();
    return connection != null ? connection : ScopeConnection.newClosed(pool);
  }

  Map<Object, Object> getMetaDataAnswers() {
    return metaDataAnswers;
  }
}
