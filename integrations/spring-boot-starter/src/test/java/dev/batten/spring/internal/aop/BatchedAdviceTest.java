package dev.batten.spring.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.spring.catalog.AbstractCatalogTest;
import dev.batten.spring.catalog.Catalog;
import dev.batten.spring.catalog.Product;
import dev.batten.spring.catalog.ProductService;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

/** Tests {@code @Batched} together with Spring's other advice, on a read-only service. */
class BatchedAdviceTest extends AbstractCatalogTest {

  private static String getOutcome(LongFunction<String> method, long id) {
    try {
      return method.apply(id);
    } catch (RuntimeException e) {
      return e.getClass().getSimpleName();
    }
  }

  @Test
  void map_readOnlyService_runsOneStatement() {
    List<Long> ids = IDS;
    List<Optional<String>> names = BatchScope.map(ids, service::findName);

    assertThat(names).map(Optional::orElseThrow).isEqualTo(NAMES);
    assertThat(getStatementCount()).isEqualTo(1);
  }

  @Test
  void call_outsideScope_runsAsWritten() {
    assertThat(IDS).map(service::getName).isEqualTo(NAMES);
    assertThat(getStatementCount()).isEqualTo(5);
    assertThat(getOutcome(service::getName, 99)).isEqualTo("NoSuchElementException");
  }

  @Test
  void map_securityAndValidation_applyToEachCall() {
    List<Long> ids = List.of(-1L, 1L, 2L, 3L, 4L);
    SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("a", ""));
    try {
      List<String> outcomes = BatchScope.map(ids, id -> getOutcome(service::getSecuredName, id));

      assertThat(getStatementCount()).isEqualTo(1);
      assertThat(outcomes)
          .containsExactly(
              "ConstraintViolationException",
              "p1",
              "p2",
              "AuthorizationDeniedException",
              "AuthorizationDeniedException")
          .isEqualTo(ids.stream().map(id -> getOutcome(service::getSecuredName, id)).toList());
    } finally {
      SecurityContextHolder.clearContext();
    }
  }

  @Test
  void map_postFilterOnRepeatedKey_filtersEachCallersOwnList() {
    SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("a", ""));
    try {
      List<List<String>> tags =
          BatchScope.map(
              List.of("new", "sale"),
              hiddenTag -> {
                ProductService.HIDDEN_TAG.set(hiddenTag);
                return service.findTags(1);
              });

      assertThat(tags).containsExactly(List.of("sale"), List.of("new"));
    } finally {
      SecurityContextHolder.clearContext();
    }
  }

  @Test
  void map_cacheable_fetchesOnlyMissesAndCachesEachKey() {
    assertThat(service.getCachedName(1)).isEqualTo("p1");

    assertThat(BatchScope.map(IDS, service::getCachedName)).isEqualTo(NAMES);
    assertThat(getStatementCount()).isEqualTo(2);
    assertThat(BatchScope.map(IDS, service::getCachedName)).isEqualTo(NAMES);
    assertThat(IDS).map(service::getCachedName).isEqualTo(NAMES);
    assertThat(getStatementCount()).isEqualTo(2);
  }

  @Test
  void map_absentRequiredValue_runsMethodInItsTransaction() {
    List<String> messages =
        BatchScope.map(
            List.of(1L, 99L),
            id -> {
              try {
                return service.getName(id);
              } catch (RuntimeException e) {
                return e.getMessage();
              }
            });

    assertThat(messages).containsExactly("p1", "No product 99; transaction active: true");
  }

  @ParameterizedTest(name = "read-only: {0}")
  @ValueSource(booleans = {false, true})
  void map_insideTransaction_runsOneStatement(boolean readOnly) {
    runInTransaction(
        readOnly, () -> assertThat(BatchScope.map(IDS, service::getName)).isEqualTo(NAMES));

    assertThat(getStatementCount()).isEqualTo(1);
  }

  @Test
  void call_afterWriteInSameScope_returnsNewValue() {
    runInTransaction(
        false,
        () ->
            BatchScope.run(() -> {
              assertThat(service.getName(1)).isEqualTo("p1");
              products.findById(1L).orElseThrow().setName("renamed");
              assertThat(service.getName(1)).isEqualTo("renamed");
            }));
  }

  @Test
  void map_identityDeclaredByCustomizer_makesOneCallPerIdentity() {
    BatchScope.map(
        IDS,
        id -> {
          Catalog.REGION.set(id % 2 == 0 ? "north" : "south");
          return service.getName(id);
        });

    assertThat(getStatementCount()).isEqualTo(2);
  }

  @Test
  void map_repositoryQueryMethod_runsOneStatement() {
    assertThat(BatchScope.map(List.of("p2", "absent", "p1"), products::findByName))
        .map(product -> product.map(Product::getId).orElse(0L))
        .containsExactly(2L, 0L, 1L);
    assertThat(getStatementCount()).isEqualTo(1);
  }
}
