package dev.batten.benchmarks.model;

import java.time.Duration;
import java.util.Optional;

/** Code that can be measured one iteration at a time. */
@FunctionalInterface
public interface Measurement {

  /** Runs for about {@code duration}, and at least once. Throws if a result is wrong. */
  Sample measure(Duration duration) throws Exception;

  /** Runs the same code, so that the JIT compiler has optimized it before it is measured. */
  default void warmUp(Duration duration) throws Exception {
    measure(duration);
  }

  default Optional<Prerequisite> getPrerequisite() {
    return Optional.empty();
  }
}
