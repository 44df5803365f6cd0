package dev.batten.spring.internal.transaction;

import dev.batten.spring.testing.TestDatabase;
import org.junit.jupiter.api.Tag;

@Tag("extended")
class JdbcTransactionOnPostgresTest extends JdbcTransactionTest {

  @Override
  TestDatabase createDatabase() {
    return TestDatabase.createPostgres();
  }
}
