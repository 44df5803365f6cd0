package dev.batten.benchmarks.backend;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.UnaryOperator;

/** A backend that does no I/O, so that a benchmark on it measures the loader's own overhead. */
final class InMemoryBackend<K> implements Backend<K> {
  private final UnaryOperator<K> valueFunction;
  private final LongAdder callCount = new LongAdder();

  InMemoryBackend(UnaryOperator<K> valueFunction) {
    this.valueFunction = valueFunction;
  }

  @Override
  public Map<K, K> fetch(List<K> keys) {
    callCount.increment();
    Map<K, K> rows = HashMap.newHashMap(keys.size());
    for (K key : keys) {
      rows.put(key, valueFunction.apply(key));
    }
    return rows;
  }

  @Override
  public long getCallCount() {
    return callCount.sum();
  }
}
