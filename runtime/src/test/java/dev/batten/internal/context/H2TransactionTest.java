package dev.batten.internal.context;

class H2TransactionTest extends AbstractTransactionTest {
  H2TransactionTest() {
    super("jdbc:h2:mem:");
  }
}
