package dev.batten.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.batten.benchmarks.model.Sample;
import java.util.function.ToDoubleFunction;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.results.IterationResult;

/**
 * Transfers a {@link Sample} out of a forked JVM. JMH reports the value of each public method after
 * every iteration, under the method's name.
 */
@State(Scope.Thread)
@AuxCounters(AuxCounters.Type.EVENTS)
public class SampleCounters {
  private Sample sample = new Sample(0, Sample.Timing.NONE, Sample.Latency.NONE, 0, 0);

  void setSample(Sample newSample) {
    sample = newSample;
  }

  /** Reads the sample that a forked JVM reported for {@code iteration}. */
  static Sample readSample(IterationResult iteration) {
    ToDoubleFunction<String> counters =
        name -> requireNonNull(iteration.getSecondaryResults().get(name), name).getScore();
    return new Sample(
        counters.applyAsDouble("requestCount"),
        new Sample.Timing(
            counters.applyAsDouble("elapsedSeconds"), counters.applyAsDouble("cpuSeconds")),
        new Sample.Latency(
            counters.applyAsDouble("p50Seconds"),
            counters.applyAsDouble("p99Seconds"),
            counters.applyAsDouble("maxSeconds")),
        counters.applyAsDouble("callCount"),
        counters.applyAsDouble("probeValue"));
  }

  public double requestCount() {
    return sample.requestCount();
  }

  public double elapsedSeconds() {
    return sample.timing().elapsedSeconds();
  }

  public double cpuSeconds() {
    return sample.timing().cpuSeconds();
  }

  public double p50Seconds() {
    return sample.latency().p50Seconds();
  }

  public double p99Seconds() {
    return sample.latency().p99Seconds();
  }

  public double maxSeconds() {
    return sample.latency().maxSeconds();
  }

  public double callCount() {
    return sample.callCount();
  }

  public double probeValue() {
    return sample.probeValue();
  }
}
