package dev.batten.benchmarks.probe;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A request whose items reach a loader at different times. Each item optionally waits, and then
 * loads its own index from one loader per level. {@code dataloader.mjs} implements the same rules.
 *
 * @param halfPrimed whether each level's cache already holds half of the keys, a different half at
 *     each level
 * @param startDelayMillis how long item 0 waits before its first load
 * @param startDelayStepMillis how much longer each further item waits
 */
public record CallPattern(
    int itemCount,
    int levelCount,
    FirstLevel firstLevel,
    boolean halfPrimed,
    int startDelayMillis,
    int startDelayStepMillis) {

  static final int CHUNK_SIZE = 25;
  static final Duration ROW_LATENCY = Duration.ofMillis(1);
  private static final Duration CALL_LATENCY = Duration.ofMillis(5);

  /** How the backend of the first level delivers its results. */
  public enum FirstLevel {
    /** In one response, like the other levels. */
    WHOLE,
    /** One key at a time. */
    STREAMED,
    /** In calls of {@link CallPattern#CHUNK_SIZE} keys, whose latency differs. */
    CHUNKED
  }

  List<Integer> getItems() {
    return IntStream.range(0, itemCount).boxed().toList();
  }

  FirstLevel getDelivery(int level) {
    return level == 0 ? firstLevel : FirstLevel.WHOLE;
  }

  List<Integer> getPrimedKeys(int level) {
    return getItems().stream().filter(item -> halfPrimed && (item >> level & 1) == 1).toList();
  }

  long getStartDelayMillis(int item) {
    return startDelayMillis + (long) item * startDelayStepMillis;
  }

  Duration getCallLatency(int level, List<Integer> keys) {
    return getDelivery(level) == FirstLevel.CHUNKED
        ? CALL_LATENCY.plusMillis(keys.getFirst() / CHUNK_SIZE % 8 * 3L)
        : CALL_LATENCY;
  }

  public String toJson() {
    return """
    {"itemCount": %d, "levelCount": %d, "firstLevel": "%s", "halfPrimed": %b, \
    "startDelayMillis": %d, "startDelayStepMillis": %d}\
    """
        .formatted(
            itemCount, levelCount, firstLevel, halfPrimed, startDelayMillis, startDelayStepMillis);
  }
}
