package dev.batten.benchmarks.workload;

import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.BenchmarkGroup;

/** A request handler and the name that the report shows for it. */
public record Implementation<K>(String name, RequestHandler.Factory<K> factory) {

  public BenchmarkCase createCase(BenchmarkGroup group, Workload<K> workload) {
    return new BenchmarkCase(
        group,
        name,
        workload.toString(),
        workload.keyCount() * workload.roundCount(),
        new RequestLoad<>(factory, workload));
  }
}
