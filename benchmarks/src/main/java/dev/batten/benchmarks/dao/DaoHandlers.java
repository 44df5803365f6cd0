package dev.batten.benchmarks.dao;

import dev.batten.BatchScope;
import dev.batten.benchmarks.backend.Database;
import dev.batten.benchmarks.backend.DatabaseBackend;
import dev.batten.benchmarks.handler.BattenHandlers;
import dev.batten.benchmarks.workload.RequestHandler;
import dev.batten.benchmarks.workload.Workload;
import dev.batten.jdbc.BatchingDataSource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;

/** Requests that call a single-key DAO once per key and round. */
public final class DaoHandlers {
  /** A DAO is created once per JVM, as in an application, since some take seconds to start. */
  private static final Map<DaoKey, UnaryOperator<Long>> DAOS = new ConcurrentHashMap<>();

  private record DaoKey(DaoLibrary library, Database database, boolean wrapped) {}

  private DaoHandlers() {}

  /** A loop on the plain pool. */
  public static RequestHandler<Long> createPlainLoop(DaoLibrary library, Workload<Long> workload) {
    return createLoop(getDao(library, workload, false), workload);
  }

  /** A loop on the wrapped pool, with no scope. */
  public static RequestHandler<Long> createWrappedLoop(
      DaoLibrary library, Workload<Long> workload) {
    return createLoop(getDao(library, workload, true), workload);
  }

  /** A loop on the wrapped pool, as the body of a scope. */
  public static RequestHandler<Long> createScopedLoop(DaoLibrary library, Workload<Long> workload) {
    RequestHandler<Long> loop = createWrappedLoop(library, workload);
    return keys -> BatchScope.call(() -> loop.handle(keys));
  }

  /** A task per key on the wrapped pool. */
  public static RequestHandler<Long> createWrappedMap(DaoLibrary library, Workload<Long> workload) {
    return BattenHandlers.createLookupMap(getDao(library, workload, true), workload);
  }

  private static RequestHandler<Long> createLoop(UnaryOperator<Long> dao, Workload<Long> workload) {
    return keys -> keys.stream().map(key -> workload.applyRounds(key, dao)).toList();
  }

  private static UnaryOperator<Long> getDao(
      DaoLibrary library, Workload<Long> workload, boolean wrapped) {
    return DAOS.computeIfAbsent(
        new DaoKey(library, workload.dataset().database().orElseThrow(), wrapped),
        key -> {
          DataSource pool = DatabaseBackend.getInstance(key.database()).getDataSource();
          return Daos.create(library, wrapped ? BatchingDataSource.wrap(pool) : pool);
        });
  }
}
