package dev.batten.benchmarks.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.benchmarks.backend.Database;
import dev.batten.benchmarks.backend.Dataset;
import dev.batten.benchmarks.handler.DataLoaderHandlers;
import dev.batten.benchmarks.handler.GraphQlHandlers;
import dev.batten.benchmarks.handler.MinimalLoader;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class RequestLoadTest {
  static final List<LoadGenerator> LOAD_GENERATORS =
      List.of(
          LoadGenerator.ofVirtualClients(3),
          LoadGenerator.ofPlatformClients(3),
          new LoadGenerator.OpenLoop(100));

  static final List<RequestHandler.Factory<Long>> ALTERNATIVES =
      List.of(
          DataLoaderHandlers::createFutures,
          GraphQlHandlers.DispatchStrategy.PER_LEVEL::createHandler,
          MinimalLoader::createMap);

  @ParameterizedTest
  @FieldSource("LOAD_GENERATORS")
  void measure_wrongResult_throws(LoadGenerator loadGenerator) {
    var load =
        new RequestLoad<Long>(
            (_, _) -> keys -> keys, new Workload<>(Dataset.LONGS, 5, 1, loadGenerator));

    assertThatThrownBy(() -> load.measure(Duration.ZERO)).hasMessageContaining("Wrong result");
  }

  @ParameterizedTest
  @FieldSource("ALTERNATIVES")
  void measure_alternative_makesOneCallPerRound(RequestHandler.Factory<Long> factory)
      throws Exception {
    var workload = new Workload<>(Dataset.LONGS, 20, 3, LoadGenerator.ofVirtualClients(4));

    assertThat(new RequestLoad<>(factory, workload).measure(Duration.ZERO).callCount())
        .isEqualTo(4 * 3);
  }

  @Test
  void createRequests_manyClients_haveNoKeyInCommon() {
    var workload =
        new Workload<>(Dataset.of(Database.POSTGRES), 20, 3, LoadGenerator.ofVirtualClients(256));

    assertThat(workload.createRequests().stream().flatMap(request -> request.keys().stream()))
        .hasSize(256 * 20)
        .doesNotHaveDuplicates();
  }
}
