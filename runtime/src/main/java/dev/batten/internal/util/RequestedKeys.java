package dev.batten.internal.util;

import java.util.AbstractList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The unmodifiable list of keys that a batch function receives. */
public final class RequestedKeys<K> extends AbstractList<K> implements RandomAccess {
  private final K[] keys;
  private final @Nullable Function<? super K, ?> cacheKeyFunction;

  /** Each key by its cache key. Built on first use; a race builds it twice. */
  private volatile @Nullable Map<Object, K> keysByCacheKey;

  /** Wraps {@code keys}, whose cache keys are distinct. */
  public RequestedKeys(K[] keys, @Nullable Function<? super K, ?> cacheKeyFunction) {
    this.keys = keys;
    this.cacheKeyFunction = cacheKeyFunction;
  }

  /**
   * Returns the element of {@code keys} that has the same cache key as {@code resultKey}, or else
   * {@code resultKey} itself. A backend may return a key in another form than it was given.
   */
  public static <K> K resolve(List<K> keys, K resultKey) {
    return keys instanceof RequestedKeys<K> requested ? requested.resolve(resultKey) : resultKey;
  }

  private K resolve(K resultKey) {
    if (cacheKeyFunction == null || resultKey == null) {
      return resultKey;
    }
    Map<Object, K> index = keysByCacheKey;
    if (index == null) {
      index = HashMap.newHashMap(keys.length);
      for (K key : keys) {
        index.put(cacheKeyFunction.apply(key), key);
      }
      keysByCacheKey = index;
    }
    return index.getOrDefault(cacheKeyFunction.apply(resultKey), resultKey);
  }

  @Override
  public K get(int index) {
    return keys[index];
  }

  @Override
  public int size() {
    return keys.length;
  }

  @Override
  public Object[] toArray() {
    return Arrays.copyOf(keys, keys.length, Object[].class);
  }
}
