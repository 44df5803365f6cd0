package dev.batten.demo.graphql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.demo.CommandResult;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class GraphQlTest {

  /** The demo sets its own window, and takes the grace from the defaults. */
  private final Runnable defaultsRestorer =
      BatchScope.options().grace(Duration.ofHours(1)).installAsDefault();

  @AfterEach
  void restoreDefaults() {
    defaultsRestorer.run();
  }

  @Test
  void graphql_batched_sendsAQueryPerTableAndReturnsTheSameData() {
    String out = CommandResult.getOutput("graphql", "--warm-up", "0", "--orders", "20");

    assertThat(out)
        .containsPattern("a query per field +\\d{3} +1.0 ")
        .containsPattern("blocking fetchers +5 ")
        .containsPattern("LoaderFetcher +5 ")
        .contains("customer={name=Customer#000000370, nation={name=JAPAN}}")
        .contains("{loader=lines, size=20, ");
  }
}
