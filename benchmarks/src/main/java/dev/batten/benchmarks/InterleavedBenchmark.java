package dev.batten.benchmarks;

import static java.util.stream.Collectors.joining;

import dev.batten.benchmarks.catalog.BenchmarkCatalog;
import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.Measurement;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** The benchmark that a {@link JmhFork} runs: each JMH iteration measures the next case. */
@State(Scope.Thread)
public class InterleavedBenchmark {
  private static final String SEPARATOR = "_";

  @Param("")
  private String caseIndexes = "";

  @Param("")
  private String warmUpDuration = "";

  @Param("")
  private String iterationDuration = "";

  private List<BenchmarkCase> cases = List.of();
  private int currentIndex = -1;

  /** Encodes cases as catalog indexes, because profilers put parameter values in file names. */
  static String encodeCases(List<BenchmarkCase> cases) {
    List<String> ids = BenchmarkCatalog.getCases().stream().map(BenchmarkCase::getId).toList();
    return cases.stream().map(each -> "" + ids.indexOf(each.getId())).collect(joining(SEPARATOR));
  }

  @Setup(Level.Trial)
  public void decodeCases() {
    cases =
        Stream.of(caseIndexes.split(SEPARATOR, -1))
            .map(Integer::valueOf)
            .map(BenchmarkCatalog.getCases()::get)
            .toList();
  }

  @Setup(Level.Iteration)
  public void selectNextCase() {
    currentIndex = (currentIndex + 1) % cases.size();
  }

  @Benchmark
  public void runCase(SampleCounters counters, IterationParams iteration) throws Exception {
    Measurement measurement = cases.get(currentIndex).measurement();
    if (iteration.getType() == IterationType.WARMUP) {
      measurement.warmUp(Duration.parse(warmUpDuration));
    } else {
      counters.setSample(measurement.measure(Duration.parse(iterationDuration)));
    }
  }
}
