package dev.batten.benchmarks.catalog;

import static dev.batten.benchmarks.dao.DaoLibrary.JDBC_CLIENT;

import dev.batten.benchmarks.backend.Database;
import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.dao.DaoHandlers;
import dev.batten.benchmarks.dao.DaoLibrary;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.workload.Implementation;
import dev.batten.benchmarks.workload.LoadGenerator;
import dev.batten.benchmarks.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A DAO on the wrapped pool against the same DAO on the plain pool, with one client. */
final class JdbcComparisons {
  private static final ComparisonFactory POSTGRES_FACTORY = createFactory("JDBC", 14);

  private JdbcComparisons() {}

  static List<Comparison> create() {
    var hundred = createWorkload(Database.POSTGRES, 100, 2);
    var single = createWorkload(Database.POSTGRES, 1, 1);
    var map = createWrappedMap(JDBC_CLIENT);
    var loop = createPlainLoop(JDBC_CLIENT);
    List<Comparison> rows = new ArrayList<>();
    rows.add(POSTGRES_FACTORY.compare("jdbc-100", "100 items", hundred, map, loop));
    rows.add(
        POSTGRES_FACTORY.compare(
            "jdbc-remote-100",
            "100 items, database 1 ms away",
            createWorkload(Database.REMOTE_POSTGRES, 100, 2),
            map,
            loop));
    rows.add(
        POSTGRES_FACTORY.compare(
            "jdbc-loader-100",
            "100 items",
            hundred,
            map,
            new Implementation<>("hand-written Loader", Implementations.MAP.factory())));
    rows.add(
        POSTGRES_FACTORY.compare(
            "jdbc-5", "5 items", createWorkload(Database.POSTGRES, 5, 2), map, loop));
    rows.add(
        POSTGRES_FACTORY.compare(
            "jdbc-single-scoped",
            "One statement in a scope",
            single,
            new Implementation<Long>(
                "wrapped, scope", (_, _) -> DaoHandlers.createScopedLoop(JDBC_CLIENT, single)),
            loop));
    rows.add(
        POSTGRES_FACTORY.compare(
            "jdbc-single-scopeless",
            "One statement outside a scope",
            single,
            new Implementation<Long>(
                "wrapped, no scope", (_, _) -> DaoHandlers.createWrappedLoop(JDBC_CLIENT, single)),
            loop));
    addDatabaseRows(rows);
    addLibraryRows(rows);
    return rows;
  }

  private static void addDatabaseRows(List<Comparison> rows) {
    var factory = createFactory("JDBC, other databases", 12);
    var map = createWrappedMap(JDBC_CLIENT);
    var loop = createPlainLoop(JDBC_CLIENT);
    Stream.of(
            factory.compare(
                "jdbc-mariadb",
                "100 items, MariaDB",
                createWorkload(Database.MARIADB, 100, 2),
                map,
                loop),
            factory.compare(
                "jdbc-h2",
                "100 items, embedded H2",
                createWorkload(Database.H2, 100, 2),
                map,
                loop))
        .forEach(row -> rows.add(row.excludeFromDefaultRun()));
  }

  private static void addLibraryRows(List<Comparison> rows) {
    var factory = createFactory("JDBC, other libraries", 40);
    for (DaoLibrary library : DaoLibrary.values()) {
      if (library != JDBC_CLIENT) {
        rows.add(
            factory
                .compare(
                    "jdbc-" + library.name().toLowerCase(Locale.ROOT).replace('_', '-'),
                    "100 items, " + library.getLabel(),
                    createWorkload(Database.POSTGRES, 100, 2),
                    createWrappedMap(library),
                    createPlainLoop(library))
                .excludeFromDefaultRun());
      }
    }
  }

  private static ComparisonFactory createFactory(String groupName, int warmUpSeconds) {
    return new ComparisonFactory(
        Section.JDBC, BenchmarkGroup.of(groupName, warmUpSeconds).withFrameworks());
  }

  private static Workload<Long> createWorkload(Database database, int itemCount, int roundCount) {
    return new Workload<>(
        Dataset.of(database), itemCount, roundCount, LoadGenerator.ofVirtualClients(1));
  }

  private static Implementation<Long> createWrappedMap(DaoLibrary library) {
    return new Implementation<>(
        library.getLabel() + " map",
        (_, workload) -> DaoHandlers.createWrappedMap(library, workload));
  }

  private static Implementation<Long> createPlainLoop(DaoLibrary library) {
    return new Implementation<>(
        library.getLabel() + " loop",
        (_, workload) -> DaoHandlers.createPlainLoop(library, workload));
  }
}
