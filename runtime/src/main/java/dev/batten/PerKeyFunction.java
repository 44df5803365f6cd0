package dev.batten;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The function of {@link BatchFunction#perKey}. A loader unwraps it and runs the producer itself.
 */
record PerKeyFunction<K, V>(BatchFunction.Producer<K, V> producer) implements BatchFunction<K, V> {

  /** For a caller other than a loader: the first key's failure fails the whole call. */
  @Override
  public Map<K, V> fetch(List<K> keys) throws Exception {
    Map<K, V> values = new ConcurrentHashMap<>();
    Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    producer.fetch(
        keys,
        new Results<K, V>() {
          @Override
          public void put(K key, @Nullable V value) {
            if (value != null) {
              values.putIfAbsent(key, value);
            }
          }

          @Override
          public void fail(K key, Throwable failure) {
            failures.add(failure);
          }
        });
    return switch (failures.peek()) {
      case null -> values;
      case Error error -> throw error;
      case RuntimeException exception -> throw exception;
      case Throwable checked -> throw new LoadException("A perKey function", checked);
    };
  }
}
