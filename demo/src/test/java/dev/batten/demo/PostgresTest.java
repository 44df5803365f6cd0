package dev.batten.demo;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("extended")
class PostgresTest {
  private final String url =
      requireNonNull(
          System.getenv("BATTEN_POSTGRES_URL"),
          "BATTEN_POSTGRES_URL is not set: use ./run test --extended");

  @Test
  void report_existingDatabase_leavesItUnchanged(@TempDir Path directory) throws SQLException {
    try (var connection = DriverManager.getConnection(url);
        var statement = connection.createStatement()) {
      statement.execute(
          "create schema shop; create table shop.orders as select 'existing' as owner");
      try {
        String out =
            CommandResult.getOutput(
                "--warm-up",
                "0",
                "--jdbc-url",
                url + "&currentSchema=shop",
                "--page",
                directory + "/page.html");

        assertThat(out)
            .contains("PostgreSQL (schema tpch_demo_", "All reports are equal")
            .contains("Order 1, Customer#000000370 (JAPAN)");
        assertThat(queryValue("select string_agg(owner, ',') from shop.orders"))
            .isEqualTo("existing");
        assertThat(queryValue("select count(*) from pg_tables where schemaname = 'shop'"))
            .isEqualTo("1");
        assertThat(queryValue("select count(*) from pg_namespace where nspname like 'tpch_demo_%'"))
            .isEqualTo("0");
      } finally {
        statement.execute("drop schema shop cascade");
      }
    }
  }

  @Test
  void server_postgres_returnsTheSameResponses() {
    String out =
        CommandResult.getOutput("server", "--jdbc-url", url, "--latency", "0", "--clients", "8");

    assertThat(out).contains("PostgreSQL", "same responses").doesNotContain("simulated");
  }

  @Test
  void report_readOnlyDatabase_printsOneLine() {
    CommandResult result =
        CommandResult.execute("--jdbc-url", url + "&options=-c%20default_transaction_read_only=on");

    assertThat(result.exitCode()).isEqualTo(1);
    assertThat(result.err()).hasLineCount(1).contains("Cannot use the database", "read-only");
  }

  private String queryValue(String query) throws SQLException {
    try (var connection = DriverManager.getConnection(url);
        var statement = connection.createStatement();
        var rows = statement.executeQuery(query)) {
      rows.next();
      return rows.getString(1);
    }
  }
}
