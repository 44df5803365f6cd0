package dev.batten.benchmarks.probe;

import dev.batten.benchmarks.model.Measurement;
import dev.batten.benchmarks.model.Sample;
import dev.batten.benchmarks.workload.LoadGenerator;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Counts the backend calls that an implementation makes for a {@link CallPattern}. */
public record CallCountProbe(Request request, CallPattern pattern, int clientCount)
    implements Measurement {

  /** One implementation of a pattern. */
  @FunctionalInterface
  public interface Request {

    /** Returns each item's last value, and increments {@code callCount} for each backend call. */
    List<Integer> execute(CallPattern pattern, LongAdder callCount) throws Exception;
  }

  @Override
  public Sample measure(Duration duration) throws Exception {
    var callCount = new LongAdder();
    return LoadGenerator.ofVirtualClients(clientCount)
        .run(
            _ -> {
              if (!request.execute(pattern, callCount).equals(pattern.getItems())) {
                throw new IllegalStateException("Wrong result for " + pattern);
              }
            },
            duration)
        .withCallCount(callCount.sum());
  }
}
