package dev.batten.demo.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import dev.batten.demo.DemoException;
import dev.batten.demo.data.Database;
import dev.batten.demo.data.DatabaseOptions;
import dev.batten.demo.data.Loaders;
import dev.batten.demo.data.Order;
import dev.batten.demo.data.Query;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReportTest {
  private static final Duration HOUR = Duration.ofHours(1);

  private static Database db;
  private static List<Order> orders;
  private static List<Row> naiveRows;
  private static List<Query> naiveQueries;

  @BeforeAll
  static void renderNaively() throws Exception {
    db = new DatabaseOptions().open();
    orders = db.getDao().findOrders();
    naiveRows = new NaiveReport(db.getDao()).render(orders);
    naiveQueries = db.drainQueries();
  }

  @BeforeEach
  void clearQueries() {
    db.drainQueries();
  }

  @AfterAll
  static void closeDatabase() throws Exception {
    db.close();
  }

  @Test
  void render_naive_sendsThreeQueriesPerOrderAndTwoPerLine() {
    int lineCount = naiveRows.stream().mapToInt(row -> row.items().size()).sum();

    assertThat(naiveRows).hasSize(500).allSatisfy(row -> assertThat(row.items()).isNotEmpty());
    assertThat(naiveQueries).hasSize(3 * 500 + 2 * lineCount);
  }

  @Test
  void render_map_sendsOneQueryPerTable() throws Exception {
    var report = new MapReport(Loaders.create(db.getDao()));

    var rows = BatchScope.options().window(HOUR).grace(HOUR).call(() -> report.render(orders));

    assertThat(rows).isEqualTo(naiveRows);
    assertOneQueryPerTable();
  }

  @Test
  void render_wrappedDao_mergesTheQueriesOfEachTable() throws Exception {
    var report = WrappedDaoReport.create(db);

    var rows = BatchScope.options().window(HOUR).grace(HOUR).call(() -> report.render(orders));

    assertThat(rows).isEqualTo(naiveRows);
    assertThat(db.drainQueries()).hasSize(22); // H2 merges at most 256 executions.
  }

  @Test
  void render_dataLoader_sendsOneQueryPerTable() {
    assertThat(new DataLoaderReport(db.getDao()).render(orders)).isEqualTo(naiveRows);
    assertOneQueryPerTable();
  }

  /** The checkpoint of a plain StructuredTaskScope is an estimate, so the count is not fixed. */
  @Test
  void render_structuredTaskScope_sendsAFractionOfTheQueries() throws Exception {
    var report = new StructuredReport(Loaders.create(db.getDao()));

    var rows =
        BatchScope.options()
            .window(HOUR)
            .grace(Duration.ofSeconds(1))
            .call(() -> report.render(orders));

    assertThat(rows).isEqualTo(naiveRows);
    assertThat(db.drainQueries()).hasSizeBetween(5, naiveQueries.size() / 20);
  }

  @Test
  void compareReports_differentRows_throws() {
    var implementations = new LinkedHashMap<String, Report>();
    implementations.put("forwards", _ -> naiveRows);
    implementations.put("backwards", _ -> naiveRows.reversed());

    assertThatThrownBy(() ->
            ReportCommand.compareReports(
                implementations, db, orders, Duration.ZERO, new PrintWriter(Writer.nullWriter())))
        .isInstanceOf(DemoException.class)
        .hasMessage("The reports of forwards and backwards differ");
  }

  private static void assertOneQueryPerTable() {
    assertThat(db.drainQueries())
        .extracting(Query::table)
        .containsExactlyInAnyOrder("customers", "nations", "lines", "parts", "suppliers");
  }
}
