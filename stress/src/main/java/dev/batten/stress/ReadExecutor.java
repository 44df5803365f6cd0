package dev.batten.stress;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchTimeoutException;
import dev.batten.LoadException;
import dev.batten.Loader;
import dev.batten.MissingKeyException;
import dev.batten.Pending;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Step.Read} in one scope, and checks the origin of each row. */
record ReadExecutor(Loader<Key, Row> loader, Step.Read read, ScopeInvariantChecker scope) {

  /** One call in eight fails, so this many consecutive failures mean that one was cached. */
  private static final int MAX_RETRY_COUNT = 40;

  int execute(int input, int tenant) throws InjectedException {
    List<Integer> ids = Oracle.toIds(input, read.keyCount());
    List<Key> keys = ids.stream().map(id -> new Key(id, tenant, scope)).toList();
    if (read.table() == Table.SLOW) {
      scope.allowDetachment();
    }
    for (int retryCount = 0; ; retryCount++) {
      try {
        return Oracle.combineValues(loadValues(keys));
      } catch (Backend.BackendException | Backend.BackendError e) {
        if (retryCount == MAX_RETRY_COUNT) {
          throw e;
        }
        allowRefetch(ids);
      } catch (MissingKeyException e) {
        throw new InjectedException(((Key) requireNonNull(e.key())).id());
      } catch (LoadException e) {
        if (e.getCause() instanceof InjectedException injected) {
          allowRefetch(ids);
          throw injected;
        }
        throw e;
      } catch (BatchTimeoutException e) {
        if (read.table() != Table.SLOW || e.source() != BatchTimeoutException.Source.LOADER) {
          throw e;
        }
        scope.recordCancelledLoad();
        return Oracle.combineValues(
            ids.stream().map(id -> Table.SLOW.getValue(id, tenant)).toList());
      }
    }
  }

  /** A read that fails releases its other keys, whose results are then not cached. */
  private void allowRefetch(List<Integer> ids) {
    ids.forEach(id -> scope.allowRefetch(read.table(), id));
  }

  private List<Integer> loadValues(List<Key> keys) {
    return switch (read.access()) {
      case LOAD -> keys.stream().map(key -> checkRow(loader.load(key))).toList();
      case FIND -> keys.stream().map(key -> checkRow(loader.find(key).orElse(null))).toList();
      case LOAD_ALL -> loader.loadAll(keys).stream().map(this::checkRow).toList();
      case FIND_ALL -> {
        Map<Key, Row> found = loader.findAll(keys);
        yield keys.stream().map(key -> checkRow(found.get(key))).toList();
      }
      case DEFER -> awaitValues(keys.stream().map(loader::defer).toList());
      case DEFER_ALL -> awaitValues(loader.deferAll(keys));
    };
  }

  private List<Integer> awaitValues(List<Pending<Row>> deferredRows) {
    return deferredRows.stream().map(pending -> checkRow(pending.get())).toList();
  }

  /** Checks which scope the row was fetched for and when, and returns its value. */
  private int checkRow(@Nullable Row row) {
    if (row == null) {
      return Oracle.ABSENT_VALUE;
    }
    scope.require(row.fetchNanos() - scope.getOpenNanos() >= 0, "a row was older than its scope");
    scope.require(read.table().isShared() || row.scope() == scope, "a row came from another scope");
    return row.value();
  }
}
