package dev.batten.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("extended")
class PostgresTest {
  @Nested
  class Merging extends AbstractServerTest {
    Merging() {
      super(TestDatabase.POSTGRES);
    }

    @Test
    void map_stringsOfUnspecifiedType_keepTheServersInference() throws Exception {
      TestDatabase.execute(
          pool,
          "create extension if not exists citext",
          "alter table customer alter name type citext");
      try (HikariDataSource untyped = database.newPool(2, "&stringtype=unspecified")) {
        DataSource wrapped = BatchingDataSource.wrap(untyped);
        List<List<String>> ids =
            TestDatabase.CHECKPOINT_ONLY.map(
                List.of("NAME1", "Name2"),
                name -> {
                  try (Connection connection = wrapped.getConnection()) {
                    return query(connection, "select id from customer where name = ?", name);
                  }
                });
        assertThat(ids).containsExactly(List.of("1"), List.of("2"));
      }
    }

    @Test
    void map_largeObjectInReadOnlyTransactionPerTask_isReadable() throws Exception {
      TestDatabase.execute(
          pool,
          "alter table customer add photo oid",
          "update customer set photo = lo_from_bytea(0, 'abc')");
      List<Long> lengths =
          TestDatabase.CHECKPOINT_ONLY.map(
              IDS,
              id -> {
                try (Connection connection = dataSource.getConnection();
                    PreparedStatement statement =
                        connection.prepareStatement("select photo from customer where id = ?")) {
                  connection.setReadOnly(true);
                  connection.setAutoCommit(false);
                  statement.setInt(1, id);
                  ResultSet rows = statement.executeQuery();
                  rows.next();
                  return rows.getBlob(1).length();
                }
              });
      assertThat(lengths).containsOnly(3L);
    }
  }

  /** By default the driver changes from text to binary at a statement's fifth execution. */
  @Nested
  class TextDifferential extends AbstractDifferentialTest {
    TextDifferential() {
      super(TestDatabase.POSTGRES, "&binaryTransfer=false", 14);
    }
  }

  @Nested
  class BinaryDifferential extends AbstractDifferentialTest {
    BinaryDifferential() {
      super(TestDatabase.POSTGRES, "&prepareThreshold=-1", 7);
    }
  }

  @Nested
  class Libraries extends AbstractLibrariesTest {
    Libraries() {
      super(TestDatabase.POSTGRES);
    }
  }
}
