package dev.batten.benchmarks.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.benchmarks.probe.CallPattern.FirstLevel;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallCountProbeTest {
  @ParameterizedTest
  @CsvSource({"WHOLE, true, 3", "STREAMED, false, 3", "CHUNKED, false, 4"})
  void measure_dispatchByLevel_makesTheFewestCalls(
      FirstLevel firstLevel, boolean halfPrimed, int expectedCallCount) throws Exception {
    var pattern = new CallPattern(50, 3, firstLevel, halfPrimed, 1, 0);
    var probe = new CallCountProbe(DataLoaderCallPatterns::executeByLevel, pattern, 1);

    assertThat(probe.measure(Duration.ZERO).callCount()).isEqualTo(expectedCallCount);
  }

  @Test
  void measure_wrongResult_throws() {
    var pattern = new CallPattern(2, 1, FirstLevel.WHOLE, false, 0, 0);
    var probe = new CallCountProbe((_, _) -> List.of(1, 0), pattern, 1);

    assertThatThrownBy(() -> probe.measure(Duration.ZERO)).hasMessageContaining("Wrong result");
  }
}
