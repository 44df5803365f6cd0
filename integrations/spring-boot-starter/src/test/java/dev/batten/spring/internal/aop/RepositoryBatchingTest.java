package dev.batten.spring.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Trace;
import dev.batten.spring.catalog.AbstractCatalogTest;
import dev.batten.spring.catalog.Catalog.FilteringRepository;
import dev.batten.spring.catalog.Catalog.LockingRepository;
import dev.batten.spring.catalog.Catalog.SecuredRepository;
import dev.batten.spring.catalog.Product;
import dev.batten.spring.testing.LogCapture;
import jakarta.persistence.EntityManager;
import jakarta.persistence.LockModeType;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.data.repository.CrudRepository;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

/** Tests {@code batten.repositories.enabled}. */
class RepositoryBatchingTest extends AbstractCatalogTest {

  @Autowired private SecuredRepository securedRepository;
  @Autowired private LockingRepository lockingRepository;
  @Autowired private FilteringRepository filteringRepository;
  @Autowired private EntityManager entityManager;

  private static List<String> mapToNames(CrudRepository<Product, Long> repository, List<Long> ids) {
    return BatchScope.map(
        ids,
        id -> {
          try {
            return repository.findById(id).map(Product::getName).orElse("absent");
          } catch (AccessDeniedException e) {
            return "denied";
          }
        });
  }

  @Test
  void findById_inMap_runsOneStatement() {
    List<Long> ids = IDS;
    List<Optional<Product>> found = BatchScope.map(ids, products::findById);

    assertThat(found).map(product -> product.orElseThrow().getName()).isEqualTo(NAMES);
    assertThat(getStatementCount()).isEqualTo(1);
  }

  @Test
  void findById_outsideScope_runsAsWritten() {
    assertThat(IDS).map(id -> products.findById(id).orElseThrow().getName()).isEqualTo(NAMES);
    assertThat(getStatementCount()).isEqualTo(5);
  }

  @Test
  void findById_absentAndRepeatedIds_confirmsAbsenceSeparately() {
    assertThat(mapToNames(products, List.of(2L, 99L, 2L, 1L)))
        .containsExactly("p2", "absent", "p2", "p1");
    assertThat(getStatementCount()).isEqualTo(2);
  }

  @Test
  void findById_nullId_throwsAsWithoutBatching() {
    assertThatExceptionOfType(InvalidDataAccessApiUsageException.class)
        .isThrownBy(() -> BatchScope.call(() -> products.findById(null)));
  }

  @Test
  void findById_readOnlyTransaction_batchesAndReturnsManagedEntities() {
    runInTransaction(
        true,
        () ->
            assertThat(BatchScope.map(IDS, id -> products.findById(id).orElseThrow()))
                .hasSize(5)
                .allMatch(entityManager::contains));

    assertThat(getStatementCount()).isEqualTo(1);
  }

  @Test
  void findById_readWriteTransaction_runsAsWritten() {
    runInTransaction(false, () -> assertThat(mapToNames(products, IDS)).isEqualTo(NAMES));

    assertThat(getStatementCount()).isEqualTo(5);
  }

  @Test
  void load_transactionPerTask_runsDirectlyAndWarnsWithCause() {
    Loader<Long, Product> loader =
        Loader.of(BatchFunction.keyedBy(products::findAllById, Product::getId));
    List<Long> ids = LongStream.range(0, 60).map(index -> index % 20 + 1).boxed().toList();

    try (var log = new LogCapture()) {
      Trace trace =
          Trace.record(() ->
              BatchScope.forEach(
                  ids,
                  id ->
                      runInTransaction(
                          true, () -> assertThat(loader.load(id).getId()).isEqualTo(id))));

      trace.assertCalls(60);
      assertThat(log.getMessages()).singleElement().asString().contains("transaction");
      assertThat(trace.warnings()).singleElement().asString().contains("transaction");
    }
  }

  @Test
  void findById_loneCallForManagedEntity_runsNoStatement() {
    runInTransaction(
        true,
        () ->
            BatchScope.run(
                () -> assertThat(products.findById(1L)).containsSame(products.findById(1L).get())));

    assertThat(getStatementCount()).isEqualTo(1);
  }

  @Test
  void findById_filterAppliesToQueriesOnly_returnsAllEntities() {
    runInTransaction(
        true,
        () -> {
          entityManager.unwrap(Session.class).enableFilter("evenIds");
          assertThat(products.findAllById(IDS)).hasSize(2);
          assertThat(mapToNames(products, IDS)).isEqualTo(NAMES);
        });
  }

  @Test
  void findById_redeclaredWithMethodSecurity_batchesAndAuthorizesEachCall() {
    SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("a", ""));
    try {
      assertThat(mapToNames(securedRepository, IDS))
          .containsExactly("p1", "p2", "denied", "p4", "p5");
    } finally {
      SecurityContextHolder.clearContext();
    }
    assertThat(getStatementCount()).isEqualTo(1);
  }

  @Test
  void findById_customQuery_runsAsWritten() {
    assertThat(mapToNames(filteringRepository, IDS))
        .containsExactly("absent", "absent", "p3", "p4", "p5");
  }

  @Test
  void findById_lockAnnotation_runsAsWritten() {
    runInTransaction(
        true,
        () ->
            assertThat(BatchScope.map(IDS, id -> lockingRepository.findById(id).orElseThrow()))
                .map(entityManager::getLockMode)
                .containsOnly(LockModeType.OPTIMISTIC));
  }
}
