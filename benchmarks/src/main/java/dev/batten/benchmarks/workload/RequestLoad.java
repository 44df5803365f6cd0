package dev.batten.benchmarks.workload;

import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.model.Measurement;
import dev.batten.benchmarks.model.Prerequisite;
import dev.batten.benchmarks.model.Sample;
import java.time.Duration;
import java.util.Optional;

/** Sends a workload's requests to a handler, and verifies every response. */
public record RequestLoad<K>(RequestHandler.Factory<K> factory, Workload<K> workload)
    implements Measurement {

  @Override
  public Sample measure(Duration duration) throws Exception {
    return run(workload.loadGenerator(), duration);
  }

  /** Warms up in a closed loop, since a fixed arrival rate is too low to get the code compiled. */
  @Override
  public void warmUp(Duration duration) throws Exception {
    run(
        switch (workload.loadGenerator()) {
          case LoadGenerator.ClosedLoop closedLoop -> closedLoop;
          case LoadGenerator.OpenLoop openLoop ->
              LoadGenerator.ofVirtualClients(openLoop.clientCount());
        },
        duration);
  }

  @Override
  public Optional<Prerequisite> getPrerequisite() {
    return workload.dataset().database().map(Prerequisite.class::cast);
  }

  private Sample run(LoadGenerator loadGenerator, Duration duration) throws Exception {
    var requests = workload.createRequests();
    Backend<K> backend = workload.dataset().backendFactory().get();
    try (var handler = factory.create(backend, workload)) {
      long initialCallCount = backend.getCallCount();
      Sample sample =
          loadGenerator.run(
              requestIndex -> {
                var request = requests.get(Math.floorMod(requestIndex, requests.size()));
                request.verifyResponse(handler.handle(request.keys()));
              },
              duration);
      return sample.withCallCount(backend.getCallCount() - initialCallCount);
    }
  }
}
