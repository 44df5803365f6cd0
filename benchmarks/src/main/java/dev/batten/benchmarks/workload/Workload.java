package dev.batten.benchmarks.workload;

import dev.batten.benchmarks.backend.Dataset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * The requests that a handler is given, and how they arrive.
 *
 * @param keyCount keys in each round of a request
 * @param roundCount dependent loads that follow from each key
 */
public record Workload<K>(
    Dataset<K> dataset, int keyCount, int roundCount, LoadGenerator loadGenerator) {

  /** Bounds the keys of all requests together, so that they stay in the processor's cache. */
  private static final int WORKING_SET_SIZE = 8_000;

  private static final int MAX_REQUESTS_PER_CLIENT = 256;

  record Request<K>(List<K> keys, List<K> expectedValues) {
    void verifyResponse(List<K> values) {
      if (!expectedValues.equals(values)) {
        throw new IllegalStateException(
            "Wrong result for the request whose first key is " + keys.getFirst());
      }
    }
  }

  /**
   * Returns the requests that clients send in rotation. No two have a key in common, so a shared
   * loader gains only by merging calls, never by removing duplicates.
   */
  List<Request<K>> createRequests() {
    int clientCount = loadGenerator.clientCount();
    int requestCount =
        clientCount
            * Math.clamp(WORKING_SET_SIZE / (keyCount * clientCount), 1, MAX_REQUESTS_PER_CLIENT);
    var ids =
        new ArrayList<>(
            IntStream.range(0, Math.max(Dataset.STRIDE, requestCount * keyCount)).boxed().toList());
    Collections.shuffle(ids, new Random(1));
    return IntStream.range(0, requestCount)
        .mapToObj(index -> createRequest(ids.subList(index * keyCount, (index + 1) * keyCount)))
        .toList();
  }

  private Request<K> createRequest(List<Integer> ids) {
    List<K> keys = ids.stream().map(id -> dataset.keyFactory().apply(id)).toList();
    // ArrayList.equals is the cheapest comparison, and it runs within the measured time.
    return new Request<>(keys, new ArrayList<>(keys.stream().map(this::getExpectedValue).toList()));
  }

  /** Returns the value that {@code key} leads to after all rounds. */
  public K getExpectedValue(K key) {
    return applyRounds(key, dataset.valueFunction());
  }

  /** Applies {@code lookup} once per round, each time to the previous result. */
  public <T> T applyRounds(T key, UnaryOperator<T> lookup) {
    T value = key;
    for (int round = 0; round < roundCount; round++) {
      value = lookup.apply(value);
    }
    return value;
  }
}
