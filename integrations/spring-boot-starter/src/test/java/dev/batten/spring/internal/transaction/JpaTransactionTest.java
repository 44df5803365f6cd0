package dev.batten.spring.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.MissingKeyException;
import dev.batten.spring.shop.Billing;
import dev.batten.spring.shop.Customer;
import dev.batten.spring.shop.CustomerRepository;
import dev.batten.spring.shop.Invoice;
import dev.batten.spring.shop.InvoiceRepository;
import dev.batten.spring.testing.TestDatabase;
import jakarta.persistence.EntityManager;
import java.util.Collections;
import java.util.List;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

/** {@code @Transactional} and JPA in a real application, with a pool of one connection. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class JpaTransactionTest {

  private static final List<Integer> IDS = List.of(1, 2, 3, 4, 5);

  private TestDatabase database;
  private ConfigurableApplicationContext shop;
  private long callsBefore;

  @Autowired private Loader<Integer, Customer> customers;
  @Autowired private CustomerRepository customerRepository;
  @Autowired private InvoiceRepository invoices;
  @Autowired private Billing billing;
  @Autowired private TransactionTemplate transaction;
  @Autowired private JdbcClient jdbc;
  @Autowired private EntityManager entities;

  TestDatabase createDatabase() {
    return TestDatabase.createH2();
  }

  @BeforeAll
  void start() {
    database = createDatabase();
    shop = database.startShop(WebApplicationType.NONE);
    shop.getAutowireCapableBeanFactory().autowireBean(this);
  }

  @AfterAll
  void stop() {
    shop.close();
    database.close();
  }

  @BeforeEach
  void reset() {
    invoices.deleteAllInBatch();
    customerRepository.deleteAllInBatch();
    IDS.forEach(id -> customerRepository.save(new Customer(id, "c" + id)));
    billing.getNotifiedIds().clear();
    callsBefore = customers.stats().calls();
  }

  private long getCallCount() {
    return customers.stats().calls() - callsBefore;
  }

  @Test
  void map_transactionalMethod_batchesCommitsAndNotifies() {
    billing.bill(IDS);

    assertThat(getCallCount()).isEqualTo(1);
    assertThat(invoices.count()).isEqualTo(5);
    assertThat(billing.getNotifiedIds()).isEqualTo(IDS);
  }

  @Test
  void map_failingItem_rollsBackWithoutNotifying() {
    assertThatThrownBy(() -> billing.bill(List.of(1, 2, 99)))
        .isInstanceOf(MissingKeyException.class);

    assertThat(invoices.count()).isZero();
    assertThat(billing.getNotifiedIds()).isEmpty();
  }

  @Test
  void map_unflushedEntity_isSharedWithTasksAndCalls() {
    transaction.executeWithoutResult(status -> {
      var unflushed = new Customer(6, "unflushed");
      entities.persist(unflushed);

      List<Invoice> billed = billing.bill(List.of(1, 6));

      assertThat(billed.getLast().getCustomer()).isSameAs(unflushed);
      assertThat(billed).allMatch(entities::contains);
      status.setRollbackOnly();
    });

    assertThat(customerRepository.count()).isEqualTo(5);
    assertThat(invoices.count()).isZero();
  }

  @Test
  void map_lazyAssociations_loadInAndAfterTasks() {
    billing.bill(List.of(1, 1, 2));

    transaction.executeWithoutResult(_ -> {
      assertThat(BatchScope.map(invoices.findAll(), invoice -> invoice.getCustomer().getName()))
          .containsExactlyInAnyOrder("c1", "c1", "c2");
      List<Customer> loaded = BatchScope.map(IDS, customers::load);
      assertThat(loaded).noneMatch(customer -> Hibernate.isInitialized(customer.getInvoices()));
      assertThat(BatchScope.map(List.of(1, 3), id -> customers.load(id).getInvoices().size()))
          .containsExactly(2, 0);
      assertThat(loaded.get(1).getInvoices()).hasSize(1);
    });
  }

  @Test
  void map_jdbcClientInTask_usesJpaConnection() {
    transaction.executeWithoutResult(status -> {
      List<String> names =
          BatchScope.map(
              List.of(7, 8),
              id -> {
                jdbc.sql("insert into customer (id, name) values (?, 'by JDBC')")
                    .param(id)
                    .update();
                return customers.load(id).getName();
              });
      assertThat(names).containsExactly("by JDBC", "by JDBC");
      status.setRollbackOnly();
    });

    assertThat(getCallCount()).isEqualTo(1);
    assertThat(customerRepository.count()).isEqualTo(5);
  }

  @Test
  void map_transactionPerTask_doesNotDeadlockPool() {
    BatchScope.map(Collections.nCopies(20, IDS), billing::bill);

    assertThat(getCallCount()).isEqualTo(20);
    assertThat(invoices.count()).isEqualTo(100);
    assertThat(billing.getNotifiedIds()).hasSize(100);
  }
}
