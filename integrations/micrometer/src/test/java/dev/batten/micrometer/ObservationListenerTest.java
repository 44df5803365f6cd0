package dev.batten.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ObservationListenerTest {

  private final ObservationRegistry registry = ObservationRegistry.create();
  private final List<Observation.Context> calls = new CopyOnWriteArrayList<>();
  private final Loader<String, String> users =
      Loader.builder().name("users").build(BatchFunction.positional(keys -> keys));
  private BatchScope.Options options;

  @BeforeEach
  void registerHandler() {
    registry
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public boolean supportsContext(Observation.Context context) {
                return "batten.call".equals(context.getName());
              }

              @Override
              public void onStop(Observation.Context context) {
                calls.add(context);
              }
            });
    BatchScope.Options observed = BatchScope.options().listener(new ObservationListener(registry));
    options = observed.window(Duration.ofHours(1)).grace(Duration.ofHours(1));
  }

  @Test
  void call_underRequestObservation_isItsChildWithoutKeys() {
    Observation request = Observation.createNotStarted("request", registry);

    request.observe(() -> {
      options.serial().map(List.of("a", "b", "c"), users::load);
      assertThat(registry.getCurrentObservation()).isSameAs(request);
    });

    assertThat(calls).hasSize(1);
    Observation.Context call = calls.getFirst();
    assertThat(call.getParentObservation()).isSameAs(request);
    assertThat(call.getContextualName()).isEqualTo("load users");
    assertThat(call.getLowCardinalityKeyValues())
        .containsExactly(KeyValue.of("loader", "users"), KeyValue.of("reason", "checkpoint"));
    assertThat(call.getHighCardinalityKeyValues()).containsExactly(KeyValue.of("size", "3"));
  }

  @Test
  void load_tasksHaveOwnObservations_shareCall() {
    options.map(
        List.of("a", "b", "c"),
        key -> Observation.createNotStarted(key, registry).observe(() -> users.load(key)));

    assertThat(calls)
        .singleElement()
        .satisfies(call ->
            assertThat(call.getParentObservation().getContextView().getName()).isIn("a", "b", "c"));
  }

  @Test
  void call_withoutObservation_hasNoParent() {
    options.map(List.of("a", "b"), users::load);

    assertThat(calls)
        .singleElement()
        .satisfies(call -> assertThat(call.getParentObservation()).isNull());
  }

  @Test
  void call_nestedLoads_areItsChildren() {
    Loader<String, String> outer =
        Loader.builder().name("outer").build(BatchFunction.positional(users::loadAll));

    options.run(() -> outer.load("a"));
    Runnable restoreDefaults = options.installAsDefault();
    try {
      outer.load("b");
    } finally {
      restoreDefaults.run();
    }

    assertThat(calls)
        .extracting(Observation.Context::getContextualName)
        .containsExactly("load users", "load outer", "load users", "load outer");
    assertThat(calls.get(0).getParentObservation().getContextView()).isSameAs(calls.get(1));
    assertThat(calls.get(2).getParentObservation().getContextView()).isSameAs(calls.get(3));
    assertThat(registry.getCurrentObservation()).isNull();
  }

  @Test
  void call_sharedLoader_hasNoParent() {
    Loader<String, String> shared =
        Loader.builder().shared().build(BatchFunction.positional(keys -> keys));

    Observation.createNotStarted("request", registry)
        .observe(() -> options.call(() -> shared.load("a")));

    assertThat(calls)
        .singleElement()
        .satisfies(call -> assertThat(call.getParentObservation()).isNull());
  }

  @Test
  void call_functionThrows_recordsError() {
    var failure = new IllegalStateException("down");
    Loader<String, String> failingLoader =
        Loader.of(_ -> {
          throw failure;
        });

    assertThatThrownBy(() -> options.run(() -> failingLoader.load("a"))).isSameAs(failure);

    assertThat(calls).extracting(Observation.Context::getError).containsExactly(failure);
  }

  @Test
  void constructor_nullRegistry_throws() {
    assertThatNullPointerException()
        .isThrownBy(() -> new ObservationListener(null))
        .withMessageContaining("NOOP");
  }
}
