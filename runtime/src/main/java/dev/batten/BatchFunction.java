package dev.batten;

import dev.batten.internal.util.Preconditions;
import dev.batten.internal.util.RequestedKeys;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Fetches many keys in one call. The static methods adapt the other forms that a backend's response
 * takes.
 *
 * @param <K> the keys
 * @param <V> the values
 */
@FunctionalInterface
public interface BatchFunction<K, V> {

  /**
   * Fetches the keys.
   *
   * @param keys distinct, at least one, and unmodifiable
   * @return the values by key. A key with no entry or a null value is absent, and an entry that was
   *     not requested is ignored.
   * @throws Exception to fail every key of the call
   */
  Map<K, V> fetch(List<K> keys) throws Exception;

  /**
   * Sends a list of keys to a backend.
   *
   * @param <K> the keys
   * @param <R> the response
   */
  @FunctionalInterface
  interface Query<K, R> {
    /**
     * Runs the query.
     *
     * @param keys at least one, and unmodifiable
     * @return the backend's response, which must not be null
     * @throws Exception to fail every key of the call
     */
    R apply(List<K> keys) throws Exception;
  }

  /**
   * Produces results one key at a time.
   *
   * @param <K> the keys
   * @param <V> the values
   */
  @FunctionalInterface
  interface Producer<K, V> {
    /**
     * Supplies the results before it returns. A key that gets none is absent.
     *
     * @param keys distinct, at least one, and unmodifiable
     * @param results receives each result
     * @throws Exception to fail the keys that have no result yet
     */
    void fetch(List<K> keys, Results<K, V> results) throws Exception;
  }

  /**
   * Receives the results of a {@link Producer}, from any thread. Only a key's first result counts.
   *
   * @param <K> the keys
   * @param <V> the values
   */
  interface Results<K, V> {
    /**
     * Completes the loads of a key.
     *
     * @param key the key
     * @param value its value, or null if it is absent
     * @throws IllegalStateException if the producer has returned
     */
    void put(K key, @Nullable V value);

    /**
     * Fails the loads of a key. The failure is cached as a value is.
     *
     * @param key the key
     * @param failure what its loads throw
     * @throws IllegalStateException if the producer has returned
     */
    void fail(K key, Throwable failure);
  }

  /**
   * Adapts a query that returns at most one row for each key, in any order. Two different rows for
   * one key fail the call.
   *
   * @param <K> the keys
   * @param <V> the rows
   * @param query returns the rows
   * @param keyOf returns a row's key
   * @return a function whose values are the rows
   */
  static <K, V> BatchFunction<K, V> keyedBy(
      Query<K, ? extends Iterable<? extends V>> query, Function<? super V, ? extends K> keyOf) {
    return BatchFunction.<K, V, V>keyedBy(query, keyOf, row -> row);
  }

  /**
   * As {@link #keyedBy(Query, Function)}, for values that are derived from the rows.
   *
   * @param <K> the keys
   * @param <R> the rows
   * @param <V> the values
   * @param query returns the rows
   * @param keyOf returns a row's key
   * @param valueOf returns a row's value, or null if its key is absent
   * @return a function whose values are those of the rows
   */
  static <K, R, V> BatchFunction<K, V> keyedBy(
      Query<K, ? extends Iterable<? extends R>> query,
      Function<? super R, ? extends K> keyOf,
      Function<? super R, ? extends @Nullable V> valueOf) {
    Preconditions.requireNonNull(query, "query");
    Preconditions.requireNonNull(keyOf, "keyOf");
    Preconditions.requireNonNull(valueOf, "valueOf");
    return keys -> {
      Map<K, V> values = HashMap.newHashMap(keys.size());
      for (R row : runQuery(query, keys)) {
        V value = valueOf.apply(row);
        V other =
            value == null ? null : values.put(RequestedKeys.resolve(keys, keyOf.apply(row)), value);
        if (other != null && !other.equals(value)) {
          throw new IllegalStateException(
              "keyedBy requires at most one row for each key, but got two different ones. Use"
                  + " groupedBy for a query that returns several.");
        }
      }
      return values;
    };
  }

  /**
   * Adapts a query that returns any number of rows for each key.
   *
   * @param <K> the keys
   * @param <V> the rows
   * @param query returns the rows
   * @param keyOf returns a row's key
   * @return a function whose value for a key is an unmodifiable list of its rows, in the query's
   *     order, which is empty if it has none
   */
  static <K, V> BatchFunction<K, List<V>> groupedBy(
      Query<K, ? extends Iterable<? extends V>> query, Function<? super V, ? extends K> keyOf) {
    return BatchFunction.<K, V, V>groupedBy(query, keyOf, row -> row);
  }

  /**
   * As {@link #groupedBy(Query, Function)}, for values that are derived from the rows.
   *
   * @param <K> the keys
   * @param <R> the rows
   * @param <V> the elements of a key's list
   * @param query returns the rows
   * @param keyOf returns a row's key
   * @param valueOf returns a row's element
   * @return a function whose value for a key is an unmodifiable list of its rows' elements
   */
  static <K, R, V> BatchFunction<K, List<V>> groupedBy(
      Query<K, ? extends Iterable<? extends R>> query,
      Function<? super R, ? extends K> keyOf,
      Function<? super R, ? extends V> valueOf) {
    Preconditions.requireNonNull(query, "query");
    Preconditions.requireNonNull(keyOf, "keyOf");
    Preconditions.requireNonNull(valueOf, "valueOf");
    return keys -> {
      Map<K, List<V>> groups = HashMap.newHashMap(keys.size());
      keys.forEach(key -> groups.put(key, new ArrayList<>()));
      for (R row : runQuery(query, keys)) {
        List<V> group = groups.get(RequestedKeys.resolve(keys, keyOf.apply(row)));
        if (group != null) {
          group.add(valueOf.apply(row));
        }
      }
      groups.replaceAll((_, group) -> Collections.unmodifiableList(group));
      return groups;
    };
  }

  /**
   * Adapts a query that returns one value for each key, in the keys' order. A list of another
   * length fails the call.
   *
   * @param <K> the keys
   * @param <V> the values
   * @param query returns the values, with null for an absent key
   * @return a function that matches them by position
   */
  static <K, V> BatchFunction<K, V> positional(
      Query<K, ? extends List<? extends @Nullable V>> query) {
    Preconditions.requireNonNull(query, "query");
    return keys -> {
      List<? extends @Nullable V> results = runQuery(query, keys);
      if (results.size() != keys.size()) {
        throw new IllegalStateException(
            "A positional query must return one value for each key, but returned "
                + results.size()
                + " for "
                + keys.size()
                + " keys. Return null for an absent key, or use keyedBy.");
      }
      Map<K, V> values = HashMap.newHashMap(keys.size());
      Iterator<K> keyIterator = keys.iterator();
      for (var value : results) {
        K key = keyIterator.next();
        if (value != null) {
          values.put(key, value);
        }
      }
      return values;
    };
  }

  /**
   * Adapts a backend that completes or fails each key separately. A key's waiters are released as
   * soon as it has a result, and keep it even if the producer then throws.
   *
   * @param <K> the keys
   * @param <V> the values
   * @param producer supplies the results
   * @return a function that a loader runs key by key
   */
  static <K, V> BatchFunction<K, V> perKey(Producer<K, V> producer) {
    return new PerKeyFunction<>(Preconditions.requireNonNull(producer, "producer"));
  }

  private static <K, R> R runQuery(Query<K, R> query, List<K> keys) throws Exception {
    R rows = query.apply(keys);
    if (rows == null) {
      throw new IllegalStateException(
          "A query must return its rows, but returned null. Return an empty list for none.");
    }
    return rows;
  }
}
