package dev.batten.benchmarks.model;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One implementation on one workload. Cases with equal ids are measured once.
 *
 * @param implementation the name that the report shows
 * @param variant distinguishes the case from others of the same implementation and group
 * @param loadCount loads per request, or 0 if a cost per load is meaningless
 */
public record BenchmarkCase(
    BenchmarkGroup group,
    String implementation,
    String variant,
    int loadCount,
    Measurement measurement) {

  public String getId() {
    return group.name() + ": " + implementation + ", " + variant;
  }

  /** Returns the first case of each id, in encounter order. */
  public static List<BenchmarkCase> removeDuplicates(Stream<BenchmarkCase> cases) {
    Map<String, BenchmarkCase> casesById = new LinkedHashMap<>();
    cases.forEachOrdered(each -> casesById.putIfAbsent(each.getId(), each));
    return List.copyOf(casesById.values());
  }
}
