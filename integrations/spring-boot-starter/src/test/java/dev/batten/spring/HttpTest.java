package dev.batten.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.spring.shop.Customer;
import dev.batten.spring.shop.CustomerRepository;
import dev.batten.spring.shop.RequestBarrier;
import dev.batten.spring.testing.TestDatabase;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.observation.ServerRequestObservationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The shop over HTTP on loopback, without open-in-view, so that tasks run in parallel. */
@Tag("extended")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class HttpTest {

  record User(String name, String language) {
    String context() {
      return "%s/%s/request-%s".formatted(name, language, name);
    }
  }

  static final User ALICE = new User("alice", "fr");
  private static final User BOB = new User("bob", "de");

  private final HttpClient client = HttpClient.newHttpClient();
  private final List<Observation.Context> calls = new CopyOnWriteArrayList<>();
  private TestDatabase database;
  ConfigurableApplicationContext shop;

  String[] getProperties() {
    return new String[] {"spring.jpa.open-in-view=false"};
  }

  @BeforeAll
  void start() {
    database = TestDatabase.createH2();
    shop = database.startShop(WebApplicationType.SERVLET, getProperties());
    IntStream.rangeClosed(1, 50)
        .forEach(id -> shop.getBean(CustomerRepository.class).save(new Customer(id, "c" + id)));
    shop.getBean(ObservationRegistry.class)
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public boolean supportsContext(Observation.Context context) {
                return "batten.call".equals(context.getName());
              }

              @Override
              public void onStop(Observation.Context context) {
                calls.add(context);
              }
            });
  }

  @AfterAll
  void stop() {
    client.close();
    shop.close();
    database.close();
  }

  @BeforeEach
  void clearCalls() {
    calls.clear();
  }

  HttpRequest.Builder newRequest(User user, String path) {
    String port = shop.getEnvironment().getProperty("local.server.port");
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
        .header(
            "Authorization", "Basic " + HttpHeaders.encodeBasicAuth(user.name(), "secret", null))
        .header("Accept-Language", user.language())
        .header("Request-Id", "request-" + user.name());
  }

  CompletableFuture<JsonNode> send(HttpRequest.Builder request) {
    return client
        .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
        .thenApply(response -> {
          assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
          return JsonMapper.shared().readTree(response.body());
        });
  }

  CompletableFuture<JsonNode> sendGraphQl(User user, String query) {
    return send(
        newRequest(user, "/graphql")
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    JsonMapper.shared().writeValueAsString(Map.of("query", query)))));
  }

  private Map<User, JsonNode> sendAsBothUsers(Function<User, CompletableFuture<JsonNode>> request) {
    shop.getBean(RequestBarrier.class).expect(2);
    CompletableFuture<JsonNode> alice = request.apply(ALICE);
    CompletableFuture<JsonNode> bob = request.apply(BOB);
    return Map.of(ALICE, alice.join(), BOB, bob.join());
  }

  List<String> getCallSizes() {
    return calls.stream()
        .map(call ->
            call.getLowCardinalityKeyValue("loader").getValue()
                + " "
                + call.getHighCardinalityKeyValue("size").getValue())
        .toList();
  }

  private List<String> getParentRequests() {
    return calls.stream().map(HttpTest::findParentRequest).toList();
  }

  private static String findParentRequest(Observation.ContextView context) {
    return context instanceof ServerRequestObservationContext request
        ? request.getLowCardinalityKeyValue("method").getValue()
            + "@"
            + System.identityHashCode(request)
        : findParentRequest(context.getParentObservation().getContextView());
  }

  @Test
  void map_concurrentUsers_keepUserLocaleMdcAndObservation() {
    sendAsBothUsers(user -> send(newRequest(user, "/greetings?ids=1,2,3")))
        .forEach((user, body) ->
            assertThat(body.values())
                .extracting(JsonNode::asString)
                .isEqualTo(
                    Stream.of(1, 2, 3)
                        .map(id -> user.context() + " got " + user.context() + " " + id)
                        .toList()));

    assertThat(getCallSizes()).containsExactly("greetings 3", "greetings 3");
    assertThat(getParentRequests()).doesNotHaveDuplicates();
  }

  @Test
  void metrics_loaderBean_recordsKeysAndCallTimes() {
    MeterRegistry meters = shop.getBean(MeterRegistry.class);
    FunctionCounter keys =
        meters.get("batten.loader.keys").tag("loader", "greetings").functionCounter();
    double before = keys.count();

    send(newRequest(ALICE, "/greetings?ids=1,2,3")).join();

    assertThat(keys.count() - before).isEqualTo(3);
    assertThat(meters.get("batten.call").tag("loader", "greetings").timer().count()).isPositive();
  }

  @Test
  void schemaMapping_concurrentUsers_batchesPerLevel() {
    sendAsBothUsers(user ->
            sendGraphQl(
                user, "{ orders(count: 40) { id customer { name } greeting { text shout } } }"))
        .forEach((user, body) ->
            assertThat(body.at("/data/orders").values())
                .as("%s", body)
                .hasSize(40)
                .allSatisfy(order -> {
                  String text = user.context() + " " + order.get("id");
                  assertThat(order.at("/customer/name").asString())
                      .isEqualTo("c" + order.get("id"));
                  assertThat(order.at("/greeting/text").asString()).isEqualTo(text);
                  assertThat(order.at("/greeting/shout").asString())
                      .isEqualTo(user.name() + " got " + text + "! " + user.context());
                }));

    assertThat(getCallSizes())
        .containsExactlyInAnyOrder(
            "customers 40",
            "greetings 40",
            "shouts 40",
            "customers 40",
            "greetings 40",
            "shouts 40");
    assertThat(Set.copyOf(getParentRequests())).hasSize(2);
  }

  @Test
  void batchMapping_besideSchemaMapping_batches() {
    JsonNode body = sendGraphQl(ALICE, "{ orders(count: 3) { label customer { name } } }").join();

    assertThat(body.findValuesAsString("label")).containsExactly("1 of 3", "2 of 3", "3 of 3");
    assertThat(getCallSizes()).containsExactly("customers 3");
  }

  @Test
  void schemaMapping_failedLoad_reachesHandlerAndFailsOneField() {
    JsonNode body = sendGraphQl(ALICE, "{ orders(count: 51) { customer { name } } }").join();

    assertThat(body.findValuesAsString("message")).containsExactly("No customer 51");
    assertThat(body.findValuesAsString("name")).hasSize(50);
    assertThat(getCallSizes()).containsExactly("customers 51");
  }

  @Test
  void mutation_twoRootFields_readsUncachedValues() {
    JsonNode body =
        sendGraphQl(
                ALICE,
                """
                mutation {
                  a: rename(id: 60, name: "first") { customer { name } }
                  b: rename(id: 60, name: "second") { customer { name } }
                }
                """)
            .join();

    assertThat(body.findValuesAsString("name")).containsExactly("first", "second");
  }
}
