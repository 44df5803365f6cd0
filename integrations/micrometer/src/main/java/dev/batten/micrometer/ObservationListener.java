package dev.batten.micrometer;

import dev.batten.BatchEvent;
import dev.batten.BatchListener;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;

/**
 * Makes each call of a batch function an observation named {@code batten.call}. Its parent is the
 * observation under which the batch was queued, and it is current while the function runs. It holds
 * no keys.
 */
public final class ObservationListener implements BatchListener {

  private record OpenCall(Observation observation, Observation.Scope scope) {}

  private final ObservationRegistry registry;

  /** A stack, because a function's own loads may be called on its thread. */
  @SuppressWarnings("ThreadLocalUsage") // Each listener pairs its own starts and ends.
  private final ThreadLocal<Deque<OpenCall>> openCalls = ThreadLocal.withInitial(ArrayDeque::new);

  /**
   * Creates a listener for {@link dev.batten.BatchScope.Options#listener}.
   *
   * @param registry the registry that records the observations
   * @throws NullPointerException if {@code registry} is null
   */
  public ObservationListener(ObservationRegistry registry) {
    this.registry =
        Objects.requireNonNull(
            registry, "registry must not be null; use ObservationRegistry.NOOP to record nothing");
  }

  @Override
  public void onCallStart(BatchEvent call) {
    // A placeholder: if a handler throws below, onCallEnd must not close an outer call.
    Deque<OpenCall> calls = openCalls.get();
    calls.push(new OpenCall(Observation.NOOP, Observation.Scope.NOOP));
    Observation observation =
        Observation.createNotStarted("batten.call", registry)
            .contextualName("load " + call.loader())
            .lowCardinalityKeyValue("loader", call.loader())
            .lowCardinalityKeyValue("reason", LoaderMetrics.toTag(call.reason()))
            .highCardinalityKeyValue("size", Integer.toString(call.size()))
            .start();
    OpenCall started = new OpenCall(observation, observation.openScope());
    calls.pop();
    calls.push(started);
  }

  @Override
  public void onCallEnd(BatchEvent call) {
    Deque<OpenCall> calls = openCalls.get();
    OpenCall ended = calls.pop();
    if (calls.isEmpty()) {
      openCalls.remove();
    }
    ended.scope().close();
    if (call.failure() != null) {
      ended.observation().error(call.failure());
    }
    ended.observation().stop();
  }
}
