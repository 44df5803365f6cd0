package dev.batten.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.client.RestClient;

/** Applies the adoption steps one after another, and compares responses and statement counts. */
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AdoptionTest {
  private static final List<String> STEPS =
      List.of(
          "batten.jdbc.enabled=true",
          "batten.repositories.enabled=true",
          "spring.profiles.active=batched");

  /** One query for the list, and three for each of its 50 purchases. */
  private static final int LOOP_STATEMENT_COUNT = 151;

  private static String expectedBody;

  private record Response(String body, int statementCount) {}

  @BeforeAll
  static void recordResponseWithoutBatten() {
    try (var application = startApplication(Stream.of("batten.enabled=false"))) {
      Response response = sendRequest(application, "/loop/purchases");

      assertThat(response.statementCount()).isEqualTo(LOOP_STATEMENT_COUNT);
      assertThat(response.body())
          .startsWith(
              """
              [{"id":1,"shipments":[{"id":1,"carrier":"Carrier 1"},{"id":41,"carrier":"Carrier 41"}],\
              "customer":"Customer 1","ratings":[2,4]},\
              """)
          .endsWith(
              """
              {"id":50,"shipments":[],"customer":"Customer 50","ratings":[]}]\
              """);
      expectedBody = response.body();
    }
  }

  /**
   * Under open-in-view the tasks share one Hibernate session, whose statements the JDBC wrapper
   * runs directly. Without it each task has its own session, and the first step merges everything.
   */
  @ParameterizedTest(name = "open-in-view {0}, {1} steps: {2} statements")
  @CsvSource({
    "true, 0, 151",
    "true, 1, 102",
    "true, 2, 53",
    "true, 3, 4",
    "false, 0, 151",
    "false, 1, 4",
    "false, 2, 4",
    "false, 3, 4"
  })
  void listPurchases_afterAdoptionSteps_returnsSameBodyWithFewerStatements(
      boolean openInView, int stepCount, int expectedStatementCount) {
    Stream<String> properties =
        Stream.concat(
            STEPS.stream().limit(stepCount), Stream.of("spring.jpa.open-in-view=" + openInView));
    try (var application = startApplication(properties)) {
      assertThat(sendRequest(application, "/purchases"))
          .isEqualTo(new Response(expectedBody, expectedStatementCount));
      assertThat(sendRequest(application, "/loop/purchases"))
          .isEqualTo(new Response(expectedBody, LOOP_STATEMENT_COUNT));
    }
  }

  private static ConfigurableApplicationContext startApplication(Stream<String> properties) {
    return new SpringApplicationBuilder(SampleApplication.class)
        .properties("server.port=0", "spring.main.banner-mode=off", "logging.level.root=warn")
        // Timers of an hour make the statement counts independent of the machine's speed.
        .properties("batten.window=1h", "batten.grace=1h")
        .properties(properties.toArray(String[]::new))
        .run();
  }

  /** Sends a GET request, and reads from H2 how many queries on the application's tables it ran. */
  private static Response sendRequest(ConfigurableApplicationContext application, String path) {
    JdbcClient jdbc = application.getBean(JdbcClient.class);
    String port = application.getEnvironment().getRequiredProperty("local.server.port");

    jdbc.sql("set query_statistics true").update();
    String body =
        RestClient.create("http://127.0.0.1:" + port).get().uri(path).retrieve().body(String.class);
    int statementCount =
        jdbc.sql(
                """
                select sum(execution_count) from information_schema.query_statistics
                where regexp_like(sql_statement, 'from (purchase|shipment|customer|review) ', 'i')
                """)
            .query(Integer.class)
            .single();
    // Switching the statistics off resets them.
    jdbc.sql("set query_statistics false").update();
    return new Response(Objects.requireNonNull(body), statementCount);
  }
}
