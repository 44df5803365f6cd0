package dev.batten.stress;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The loaders that all programs use. Their batch functions check the invariants of every call. */
final class Backend {
  private static final int MAX_BATCH_SIZE = 3;
  private static final int MAX_BATCH_WEIGHT = 24;
  private static final int MAX_CONCURRENT_CALLS = 2;
  private static final long PERMIT_TIMEOUT_SECONDS = 30;

  /** The id of a key whose call holds its permit until {@link #checkPermits} releases it. */
  private static final int PROBE_ID = 0;

  /** A transient failure of a whole call. */
  static final class BackendException extends RuntimeException {
    private static final long serialVersionUID = 1;

    BackendException() {
      super("injected backend failure", null, false, false);
    }
  }

  /** As {@link BackendException}, for a call that exhausts the heap. */
  static final class BackendError extends OutOfMemoryError {
    private static final long serialVersionUID = 1;
  }

  /** Counts the calls that have started for {@link #checkPermits}, and blocks them. */
  private record PermitProbe(Semaphore startedCalls, CountDownLatch release) {}

  private final Map<Table, Loader<Key, Row>> loaders = new EnumMap<>(Table.class);
  private final Map<ScopeInvariantChecker, PermitProbe> probes = new ConcurrentHashMap<>();

  Backend() {
    for (Table table : Table.values()) {
      loaders.put(table, buildLoader(table));
    }
  }

  Loader<Key, Row> getLoader(Table table) {
    return requireNonNull(loaders.get(table));
  }

  private Loader<Key, Row> buildLoader(Table table) {
    var builder = Loader.builder().name(table.name()).requireScope();
    BatchFunction<Key, Row> query = keys -> checkAndFetch(table, keys);
    return switch (table) {
      case UNCACHED -> builder.cache(false).build(query);
      case PARTIAL -> builder.build(newPerKeyFunction(table, query));
      case SLOW -> builder.timeout(Duration.ofMillis(1)).build(query);
      case SHARED ->
          builder
              .shared()
              .maxConcurrentCalls(MAX_CONCURRENT_CALLS)
              .build(measureConcurrency(query));
      case GLOBAL -> builder.shared().ignoreIdentity().build(query);
      case LIMITED ->
          builder
              .maxBatchSize(MAX_BATCH_SIZE)
              .maxConcurrentCalls(MAX_CONCURRENT_CALLS)
              .maxBatchWeight(MAX_BATCH_WEIGHT, (Key key) -> key.id())
              .splitBy((Key key) -> key.id() % 2)
              .build(measureConcurrency(query));
      default -> builder.build(query);
    };
  }

  private static BatchFunction<Key, Row> newPerKeyFunction(
      Table table, BatchFunction<Key, Row> query) {
    return BatchFunction.perKey((keys, results) ->
        query
            .fetch(keys)
            .forEach((key, row) -> {
              if (table.isFailing(key.id())) {
                results.fail(key, new InjectedException(key.id()));
              } else if (!table.isAbsent(key.id())) {
                results.put(key, row);
              }
            }));
  }

  private BatchFunction<Key, Row> measureConcurrency(BatchFunction<Key, Row> query) {
    var runningCount = new AtomicInteger();
    return keys -> {
      try {
        keys.getFirst()
            .scope()
            .require(
                runningCount.incrementAndGet() <= MAX_CONCURRENT_CALLS,
                "a loader exceeded maxConcurrentCalls");
        for (Key key : keys) {
          PermitProbe probe = probes.get(key.scope());
          if (probe != null) {
            probe.startedCalls().release();
            probe.release().await();
          }
        }
        return query.fetch(keys);
      } finally {
        runningCount.decrementAndGet();
      }
    };
  }

  /** Checks that each limited loader can still run its maximum number of calls concurrently. */
  void checkPermits(ScopeInvariantChecker checker) throws InterruptedException {
    // No program has this tenant, so no leftover batch is merged with a probe and hides its key.
    var key = new Key(PROBE_ID, Identity.PROBE_TENANT, checker);
    for (Table table : List.of(Table.SHARED, Table.LIMITED)) {
      var probe = new PermitProbe(new Semaphore(0), new CountDownLatch(1));
      probes.put(checker, probe);
      try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
        for (int i = 0; i < MAX_CONCURRENT_CALLS; i++) {
          var _ = threads.submit(() -> loadInNewScope(table, key));
          if (!probe.startedCalls().tryAcquire(PERMIT_TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
            checker.require(false, table + " lost a permit: only " + i + " calls could start");
            threads.shutdownNow();
            break;
          }
        }
        probe.release().countDown();
      } finally {
        probes.remove(checker);
      }
    }
  }

  private int loadInNewScope(Table table, Key key) throws Exception {
    BatchScope.Options options = Identity.SCOPED_VALUE.declareIn(BatchScope.options());
    return Identity.SCOPED_VALUE.callAs(
        key.tenant(), () -> options.call(() -> getLoader(table).load(key).value()));
  }

  private Map<Key, Row> checkAndFetch(Table table, List<Key> keys) throws Exception {
    ScopeInvariantChecker scope = keys.getFirst().scope();
    scope.require(new HashSet<>(keys).size() == keys.size(), "a call repeated a key");
    for (Key key : keys) {
      scope.require(table.isShared() || key.scope() == scope, "a call mixed two scopes' keys");
      scope.require(
          table.getVisibleTenant(key.tenant()) == Identity.getTenant(),
          "a call ran as another tenant");
    }
    if (table == Table.LIMITED) {
      int weight = keys.stream().mapToInt(Key::id).sum();
      int parity = keys.getFirst().id() % 2;
      scope.require(keys.size() <= MAX_BATCH_SIZE, "a call exceeded maxBatchSize");
      scope.require(weight <= MAX_BATCH_WEIGHT, "a call exceeded maxBatchWeight");
      scope.require(keys.stream().allMatch(key -> key.id() % 2 == parity), "a call was not split");
    }
    return table.isShared()
        ? scope.runSharedCall(() -> fetchRows(table, keys))
        : scope.runCall(() -> joinRows(table, scope.runSerially(() -> fetchRows(table, keys))));
  }

  private static Map<Key, Row> fetchRows(Table table, List<Key> keys) throws InterruptedException {
    long startNanos = System.nanoTime();
    int tenant = Identity.getTenant();
    var random = ThreadLocalRandom.current();
    boolean fails = (table == Table.FLAKY || table.isShared()) && random.nextInt(8) == 0;
    var rows = new HashMap<Key, Row>();
    for (Key key : keys) {
      key.scope().recordFetch(table, key.id(), key.tenant());
      if (fails || table == Table.UNCACHED) {
        key.scope().allowRefetch(table, key.id());
      }
      rows.put(key, new Row(table.getColumn(key.id(), tenant), key.scope(), startNanos));
    }
    if (random.nextInt(table == Table.SLOW ? 8 : 128) == 0) {
      Thread.sleep(Duration.ofNanos(random.nextInt(table == Table.SLOW ? 2_000_000 : 100_000)));
    }
    if (fails) {
      throwTransientFailure();
    }
    return rows;
  }

  /** Throws a {@link BackendException} or, one time in four, a {@link BackendError}. */
  static void throwTransientFailure() {
    if (ThreadLocalRandom.current().nextInt(4) == 0) {
      throw new BackendError();
    }
    throw new BackendException();
  }

  /** Adds to each row the value of the row that it references, by nested loads. */
  private Map<Key, Row> joinRows(Table table, Map<Key, Row> rows) {
    if (table != Table.DERIVED && table != Table.TREE) {
      return rows;
    }
    Table target = table == Table.TREE ? Table.TREE : Table.PLAIN;
    var references = new HashMap<Key, Key>();
    for (Key key : rows.keySet()) {
      if (table == Table.DERIVED || key.id() > 0) {
        int id = table == Table.TREE ? key.id() / 2 : key.id();
        key.scope().allowRefetch(target, id);
        references.put(key, new Key(id, key.tenant(), key.scope()));
      }
    }
    Map<Key, Row> referencedRows = getLoader(target).findAll(references.values());
    references.forEach((key, reference) ->
        rows.merge(
            key,
            requireNonNull(referencedRows.get(reference)),
            (row, other) -> new Row(row.value() + other.value(), row.scope(), row.fetchNanos())));
    return rows;
  }
}
