package dev.batten.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Trace;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The examples of {@code docs/jdbc.md}. */
class ManualExamplesTest extends AbstractShopTest {
  private final List<Integer> ids = IDS;
  private Runnable uninstallOptions;

  ManualExamplesTest() {
    super(TestDatabase.H2);
  }

  @BeforeEach
  void disableTimers() {
    uninstallOptions = TestDatabase.CHECKPOINT_ONLY.installAsDefault();
  }

  @AfterEach
  void restoreOptions() {
    uninstallOptions.run();
  }

  @Test
  void wrap_jdbcClientInMap_returnsEachName() {
    DataSource dataSource = BatchingDataSource.wrap(pool);
    JdbcClient jdbc = JdbcClient.create(dataSource);

    List<String> names =
        BatchScope.map(
            ids,
            id ->
                jdbc.sql("select name from customer where id = ?")
                    .param(id)
                    .query(String.class)
                    .single());

    assertThat(names).isEqualTo(NAMES);
  }

  @Test
  void trace_mapOverDao_hasOneStatement() throws SQLException {
    Trace trace = Trace.record(() -> BatchScope.map(ids, this::findName));

    trace.assertBatched().assertStatementsAtMost(1);
  }
}
