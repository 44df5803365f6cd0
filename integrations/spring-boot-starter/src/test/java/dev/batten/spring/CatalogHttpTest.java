package dev.batten.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.Trace;
import dev.batten.spring.catalog.Catalog;
import dev.batten.spring.catalog.ProductController;
import jakarta.persistence.EntityManagerFactory;
import jakarta.servlet.Filter;
import java.util.List;
import java.util.stream.IntStream;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestPropertySource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** Runs the catalog on a random port, with open-in-view and virtual threads on and off. */
@Tag("extended")
class CatalogHttpTest {

  static class WebConfiguration {
    @Bean
    SecurityFilterChain permitAll(HttpSecurity http) {
      return http.build();
    }

    /** Opens its scope before open-in-view binds the entity manager. */
    @Bean
    Filter scopePerRequest() {
      return (request, response, chain) -> {
        if (request.getParameter("scope") == null) {
          chain.doFilter(request, response);
          return;
        }
        try {
          BatchScope.run(() -> chain.doFilter(request, response));
        } catch (Exception e) {
          throw new IllegalStateException(e);
        }
      };
    }
  }

  @RestController
  static class DeferringController {
    private final Loader<Integer, Integer> echo = Loader.of(BatchFunction.positional(keys -> keys));

    @GetMapping("/deferred")
    int sumDeferredKeys() {
      List<Pending<Integer>> values = IntStream.rangeClosed(1, 200).mapToObj(echo::defer).toList();
      return values.stream().mapToInt(Pending::get).sum();
    }
  }

  @SpringBootTest(
      classes = {Catalog.class, WebConfiguration.class, DeferringController.class},
      webEnvironment = WebEnvironment.RANDOM_PORT,
      properties = {
        "batten.window=1h",
        "batten.grace=1h",
        "batten.repositories.enabled=true",
        "server.address=127.0.0.1",
        "server.shutdown=immediate",
        "spring.datasource.hikari.maximum-pool-size=1",
        "spring.flyway.enabled=false",
        "spring.jpa.properties.hibernate.generate_statistics=true",
        "spring.main.banner-mode=off"
      })
  @DirtiesContext
  abstract static class AbstractServerTest {

    @Value("${local.server.port}")
    private int port;

    @Autowired private EntityManagerFactory entityManagerFactory;
    @Autowired private ProductController controller;

    private Statistics getStatistics() {
      return entityManagerFactory.unwrap(SessionFactory.class).getStatistics();
    }

    private String get(String path) {
      return RestClient.create("http://127.0.0.1:" + port)
          .get()
          .uri(path)
          .retrieve()
          .body(String.class);
    }

    @BeforeEach
    void resetStatementCount() {
      getStatistics().clear();
    }

    @ParameterizedTest
    @CsvSource({"/batched, 1", "/repository, 1", "/read-only, 1", "/transaction-per-item, 4"})
    void get_mapInController_returnsLoopsResult(String path, long statementCount) {
      assertThat(get(path + "?ids=3,1,2,4")).isEqualTo("[\"p3\",\"p1\",\"p2\",\"p4\"]");
      assertThat(getStatistics().getPrepareStatementCount()).isEqualTo(statementCount);
    }

    @Test
    void recordAllThreads_serverRequest_recordsItsCalls() {
      Trace trace = Trace.recordAllThreads(() -> get("/batched?ids=1,2,3"));
      trace.assertCalls(1).assertBatched();

      assertThat(trace.batches().getFirst().size()).isEqualTo(3);
    }

    @Test
    void recordAllThreads_asyncMethod_recordsItsCalls() {
      Trace.recordAllThreads(() -> controller.getNamesAsynchronously(List.of(1L, 2L)).join())
          .assertCalls(1)
          .assertBatched();
    }

    @Test
    void record_serverRequest_failsAssertionOnEmptyTrace() {
      Trace trace = Trace.record(() -> get("/batched?ids=1,2,3"));

      assertThatExceptionOfType(AssertionError.class).isThrownBy(trace::assertBatched);
    }

    @Test
    void defer_scopeOpenedByServletFilter_makesOneCall() {
      Trace.recordAllThreads(() -> assertThat(get("/deferred?scope")).isEqualTo("20100"))
          .assertCalls(1);
    }

    @Test
    void map_scopeOpenedByServletFilter_runsOneStatement() {
      assertThat(get("/batched?scope&ids=1,2")).isEqualTo("[\"p1\",\"p2\"]");
      assertThat(getStatistics().getPrepareStatementCount()).isEqualTo(1);
    }
  }

  @Nested
  class BootDefaults extends AbstractServerTest {}

  @Nested
  @TestPropertySource(properties = "spring.jpa.open-in-view=false")
  class WithoutOpenInView extends AbstractServerTest {}

  @Nested
  @TestPropertySource(properties = "spring.threads.virtual.enabled=true")
  class VirtualThreads extends AbstractServerTest {}

  @Nested
  @TestPropertySource(
      properties = {"spring.jpa.open-in-view=false", "spring.threads.virtual.enabled=true"})
  class VirtualThreadsWithoutOpenInView extends AbstractServerTest {}
}
