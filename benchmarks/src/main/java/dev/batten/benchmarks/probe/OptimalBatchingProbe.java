package dev.batten.benchmarks.probe;

import static dev.batten.benchmarks.handler.BattenHandlers.forkEach;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.handler.BattenHandlers;
import dev.batten.benchmarks.model.Measurement;
import dev.batten.benchmarks.model.Sample;
import dev.batten.benchmarks.workload.LoadGenerator;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

/** Counts the runs in which plain {@code StructuredTaskScope}s make exactly one call per round. */
public record OptimalBatchingProbe(TaskTree taskTree, int scopeCount) implements Measurement {
  private static final int ROUND_COUNT = 3;
  private static final int FAN_OUT = 5;
  private static final List<Long> KEYS = LongStream.range(0, 100).boxed().toList();

  /** The subtasks of one run. */
  public enum TaskTree {
    FLAT("100 subtasks"),
    NESTED("5 × 5 × 5 nested subtasks"),
    MIXED("100 subtasks, of which half never load");

    private final String label;

    TaskTree(String label) {
      this.label = label;
    }

    public String getLabel() {
      return label;
    }
  }

  @Override
  public Sample measure(Duration duration) throws Exception {
    var optimalRunCount = new LongAdder();
    var callCount = new LongAdder();
    return LoadGenerator.ofVirtualClients(scopeCount)
        .run(
            _ -> {
              Backend<Long> backend = Dataset.LONGS.backendFactory().get();
              Loader<Long, Long> loader = Loader.builder().name("nodes").build(backend);
              BatchScope.run(() -> runSubtasks(loader));
              callCount.add(backend.getCallCount());
              optimalRunCount.add(backend.getCallCount() == ROUND_COUNT ? 1 : 0);
            },
            duration)
        .withCallCount(callCount.sum())
        .withProbeValue(optimalRunCount.sum());
  }

  private void runSubtasks(Loader<Long, Long> loader) throws InterruptedException {
    switch (taskTree) {
      case FLAT -> forkEach(KEYS, key -> loadAndVerify(loader, key, ROUND_COUNT));
      case MIXED ->
          forkEach(KEYS, key -> key % 2 == 0 ? key : loadAndVerify(loader, key, ROUND_COUNT));
      case NESTED -> forkChildren(loader, 0, ROUND_COUNT);
    }
  }

  private static long forkChildren(Loader<Long, Long> loader, long parent, int depth)
      throws InterruptedException {
    if (depth > 0) {
      forkEach(
          LongStream.range(0, FAN_OUT).map(child -> parent * FAN_OUT + child).boxed().toList(),
          key -> forkChildren(loader, loadAndVerify(loader, key, 1), depth - 1));
    }
    return parent;
  }

  static long loadAndVerify(Loader<Long, Long> loader, long key, int roundCount) {
    long value = BattenHandlers.loadChain(loader, key, roundCount);
    if (value != key + (long) roundCount * Dataset.STRIDE) {
      throw new IllegalStateException("Wrong result for key " + key + ": " + value);
    }
    return value;
  }
}
