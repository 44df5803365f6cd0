package dev.batten.internal.context;

import static java.util.Objects.requireNonNull;

import org.junit.jupiter.api.Tag;

@Tag("extended")
class PostgresTransactionTest extends AbstractTransactionTest {
  PostgresTransactionTest() {
    super(requireNonNull(System.getenv("BATTEN_POSTGRES_URL"), "Run ./run test --extended"));
  }
}
