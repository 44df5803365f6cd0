package dev.batten.testing;

import dev.batten.FlushReason;
import dev.batten.Loader;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Keys, results and simple loaders. */
public final class TestKeys {
  private TestKeys() {}

  public static List<Integer> range(int end) {
    return IntStream.range(0, end).boxed().toList();
  }

  /** Returns the values of {@link RecordingBatchFunction} for {@code range(end)}. */
  public static List<String> expectedValues(int end) {
    return range(end).stream().map(key -> "v" + key).toList();
  }

  public static <K, V> Map<K, V> toResultMap(List<K> keys, Function<K, V> valueFunction) {
    return keys.stream().collect(Collectors.toMap(key -> key, valueFunction));
  }

  public static <K> Map<K, K> echo(List<K> keys) {
    return toResultMap(keys, key -> key);
  }

  public static Loader<Integer, Integer> newEchoLoader(String name) {
    return Loader.builder().name(name).build(TestKeys::echo);
  }

  public static long getFlushCount(Loader<?, ?> loader, FlushReason reason) {
    return loader.stats().flushes().get(reason);
  }
}
