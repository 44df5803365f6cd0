package dev.batten.spring.catalog;

import dev.batten.spring.catalog.Catalog.ProductRepository;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.validation.autoconfigure.ValidationAutoConfiguration;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Subclasses share one {@code @DataJpaTest} context, whose slice must include the starter. */
@DataJpaTest(
    showSql = false,
    properties = {
      "batten.window=1h",
      "batten.grace=1h",
      "batten.repositories.enabled=true",
      "spring.flyway.enabled=false",
      "spring.jpa.properties.hibernate.generate_statistics=true",
      "spring.main.banner-mode=off"
    })
@ContextConfiguration(classes = Catalog.class)
@ImportAutoConfiguration(ValidationAutoConfiguration.class)
@Transactional(propagation = Propagation.NOT_SUPPORTED)
public abstract class AbstractCatalogTest {

  protected static final List<Long> IDS = List.of(1L, 2L, 3L, 4L, 5L);
  protected static final List<String> NAMES = List.of("p1", "p2", "p3", "p4", "p5");

  @Autowired protected ProductService service;
  @Autowired protected ProductRepository products;
  @Autowired private PlatformTransactionManager transactionManager;
  @Autowired private EntityManagerFactory entityManagerFactory;

  @BeforeEach
  protected void resetStatementCount() {
    getStatistics().clear();
  }

  protected long getStatementCount() {
    return getStatistics().getPrepareStatementCount();
  }

  private Statistics getStatistics() {
    return entityManagerFactory.unwrap(SessionFactory.class).getStatistics();
  }

  /** Runs the body in a transaction that is rolled back afterwards. */
  protected void runInTransaction(boolean readOnly, Runnable body) {
    var template = new TransactionTemplate(transactionManager);
    template.setReadOnly(readOnly);
    template.executeWithoutResult(status -> {
      body.run();
      status.setRollbackOnly();
    });
  }
}
