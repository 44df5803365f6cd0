package dev.batten.demo.data;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class MeasurementTest {

  @Test
  void run_withWarmUp_reportsOneOfTheLastFiveRuns() throws Exception {
    var runCount = new AtomicInteger();
    try (Database db = new DatabaseOptions().open()) {
      Measurement<Integer> measurement =
          Measurement.run(
              db,
              Duration.ofMillis(1),
              () -> {
                db.getDao().findNations(List.of(1L, 2L, 3L));
                return runCount.incrementAndGet();
              });

      assertThat(measurement.result()).isGreaterThan(1).isGreaterThan(runCount.get() - 5);
      assertThat(measurement.queries()).containsExactly(new Query("nations", 3));
    }
  }
}
