package dev.batten.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.Loader;
import dev.batten.spring.tenancy.TenantApplication;
import dev.batten.spring.tenancy.TenantApplication.AnnotatedController;
import dev.batten.spring.tenancy.Tenants;
import dev.batten.spring.testing.LogCapture;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.task.SimpleAsyncTaskExecutorCustomizer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;
import org.springframework.http.MediaType;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

/** Compares a multi-tenant application's responses over HTTP, with and without the starter. */
@Tag("extended")
class MultiTenantApplicationTest {

  private static final String EXISTING_FIELDS = "{ accounts { database secret visit label } }";
  private static final String VIRTUAL_THREADS = "spring.threads.virtual.enabled=true";
  private static final String ENABLED = "batten.graphql.enabled=true";

  @ImportAutoConfiguration({
    BattenAutoConfiguration.class,
    BattenBatchingAutoConfiguration.class,
    BattenGraphQlAutoConfiguration.class
  })
  static class Starter {}

  static class DecoratorBean {
    @Bean
    TaskDecorator tenantDecorator() {
      return Tenants::decorate;
    }
  }

  static class DecoratedExecutor {
    @Bean
    SimpleAsyncTaskExecutorCustomizer decorateExecutor() {
      return executor -> executor.setTaskDecorator(Tenants::decorate);
    }
  }

  static class DeclaredTenant {
    @Bean
    BatchOptionsCustomizer propagateTenant() {
      return options -> options.propagate(Tenants.TENANT);
    }
  }

  private record Server(ConfigurableApplicationContext context) implements AutoCloseable {

    static Server start(List<Class<?>> sources, String... properties) {
      return new Server(
          new SpringApplicationBuilder(TenantApplication.class)
              .sources(sources.toArray(Class<?>[]::new))
              .properties(
                  "batten.window=1h",
                  "batten.grace=1h",
                  "server.address=127.0.0.1",
                  "server.port=0",
                  "server.shutdown=immediate",
                  "spring.graphql.schema.locations=classpath:tenancy/",
                  "spring.main.banner-mode=off")
              .properties(properties)
              .run());
    }

    private RestClient newClient() {
      return RestClient.builder()
          .baseUrl("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"))
          .defaultHeader("Tenant", "north")
          .build();
    }

    JsonNode execute(String query) {
      return newClient()
          .post()
          .uri("/graphql")
          .contentType(MediaType.APPLICATION_JSON)
          .body(Map.of("query", query))
          .retrieve()
          .body(JsonNode.class);
    }

    String getAccounts() {
      return newClient().get().uri("/accounts").retrieve().body(String.class);
    }

    long getCallCount() {
      return context.getBean(Loader.class).stats().calls();
    }

    @Override
    public void close() {
      context.close();
    }
  }

  private static void assertExistingFieldsAreCorrect(JsonNode response) {
    assertThat(response.has("errors")).as("%s", response).isFalse();
    assertThat(response.findValuesAsString("database")).containsExactly("north", "north", "north");
    assertThat(response.findValuesAsString("label")).containsExactly("north", "north", "north");
    assertThat(response.findValuesAsString("secret")).containsExactly("***", "***", "***");
    assertThat(response.findValuesAsString("visit")).containsExactlyInAnyOrder("1", "2", "3");
  }

  @Test
  void starter_defaults_changesNoResponseAndRejectsUndeclaredTenantInMap() {
    JsonNode expected;
    try (var server = Server.start(List.of())) {
      expected = server.execute(EXISTING_FIELDS);
    }
    assertExistingFieldsAreCorrect(expected);

    try (var server = Server.start(List.of(Starter.class));
        var log = new LogCapture()) {
      assertThat(server.execute(EXISTING_FIELDS)).isEqualTo(expected);
      assertThat(server.execute("{ accounts { loaded } }").findValuesAsString("loaded"))
          .containsExactly("north", "north", "north");
      assertThat(log.getMessages())
          .filteredOn(message -> message.contains("AccountController.loaded loads on the engine"))
          .singleElement()
          .asString()
          .contains("@BatchScoped", ENABLED, VIRTUAL_THREADS);
      assertThat(server.getAccounts()).contains("Router resolves a different tenant", "propagate");
    }
  }

  @ParameterizedTest(name = "decorated executor: {0}")
  @ValueSource(booleans = {false, true})
  void starter_virtualThreads_changesNoResponseAndBatches(boolean decorated) {
    Class<?> configuration = decorated ? DecoratedExecutor.class : TenantApplication.class;

    JsonNode expected;
    try (var server = Server.start(List.of(configuration), VIRTUAL_THREADS)) {
      expected = server.execute(EXISTING_FIELDS).get("data");
    }
    assertThat(expected.findValuesAsString("database"))
        .hasSize(3)
        .containsOnly(decorated ? "north" : "fallback");

    try (var server = Server.start(List.of(configuration, Starter.class), VIRTUAL_THREADS)) {
      assertThat(server.execute(EXISTING_FIELDS).get("data")).isEqualTo(expected);
      assertThat(server.execute("{ accounts { loaded } }").findValuesAsString("loaded"))
          .isEqualTo(expected.findValuesAsString("database"));
      assertThat(server.getCallCount()).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {DecoratorBean.class, DeclaredTenant.class})
  void enabledProperty_propagatedTenant_batchesWithSameResults(Class<?> propagation) {
    try (var server = Server.start(List.of(Starter.class, propagation), ENABLED)) {
      for (int i = 0; i < 20; i++) {
        assertExistingFieldsAreCorrect(server.execute(EXISTING_FIELDS));
      }
      assertThat(server.execute("{ accounts { loaded } }").findValuesAsString("loaded"))
          .containsExactly("north", "north", "north");
      assertThat(server.getCallCount()).isEqualTo(1);

      assertThat(server.getAccounts()).isEqualTo("[north/north, north/north, north/north] 4 north");
      assertThat(server.getCallCount()).isEqualTo(2);
    }
  }

  @Test
  void batchScoped_propagatedTenant_batchesOnlyAnnotatedMethods() {
    try (var server =
        Server.start(List.of(Starter.class, DecoratorBean.class, AnnotatedController.class))) {
      JsonNode response =
          server.execute(
              """
              { accounts {
                database: annotatedLoaded secret: annotatedSecret visit: annotatedVisit label
              } }
              """);

      assertExistingFieldsAreCorrect(response);
      assertThat(server.getCallCount()).isEqualTo(1);
      assertExistingFieldsAreCorrect(server.execute(EXISTING_FIELDS));
    }
  }

  @Test
  void batchScoped_undeclaredTenant_failsOnlyAnnotatedFields() {
    try (var server = Server.start(List.of(Starter.class, AnnotatedController.class))) {
      JsonNode query = server.execute("{ accounts { annotatedLoaded label } }");
      JsonNode mutation = server.execute("mutation { annotated plain }");

      assertThat(query.get("errors").values()).hasSize(3);
      assertThat(query.findValuesAsString("label")).containsExactly("north", "north", "north");
      assertThat(mutation.get("data")).hasToString("{\"annotated\":null,\"plain\":\"north\"}");
      assertThat(server.getCallCount()).isZero();
      assertExistingFieldsAreCorrect(server.execute(EXISTING_FIELDS));
    }
  }
}
