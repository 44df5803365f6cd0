package dev.batten.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.examples.BlogRepository.Team;
import dev.batten.examples.BlogRepository.User;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The examples of docs/backends.md. */
class BackendExamplesTest extends AbstractExamplesTest {
  private static final ScopedValue<String> TENANT = ScopedValue.newInstance();

  @Test
  void load_sharedLoaderWithoutScope_returnsEachValue() throws Exception {
    Loader<Long, User> users = Loader.builder().shared().build(repository::findUsers);

    try (var requests = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<User>> responses =
          posts.stream().map(post -> requests.submit(() -> users.load(post.authorId()))).toList();
      for (int i = 0; i < posts.size(); i++) {
        assertThat(responses.get(i).get().id()).isEqualTo(posts.get(i).authorId());
      }
    }
  }

  @Test
  void ignoreIdentity_callerHasTenant_runsFunctionWithoutIt() {
    Loader<Long, Team> teams =
        Loader.builder().shared().ignoreIdentity().build(repository::findTeams);
    Loader<Long, Boolean> seesTenant =
        Loader.builder()
            .shared()
            .ignoreIdentity()
            .build(ids -> Map.of(ids.getFirst(), TENANT.isBound()));

    ScopedValue.where(TENANT, "north")
        .run(() ->
            BatchScope.options()
                .propagate(TENANT)
                .run(() -> {
                  assertThat(teams.load(1L).name()).isEqualTo("team 1");
                  assertThat(seesTenant.load(1L)).isFalse();
                }));
  }

  @Test
  void load_rateLimitedClient_respectsSizeAndWeightLimits() throws Exception {
    List<String> payloads = new CopyOnWriteArrayList<>();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            String payload = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            payloads.add(payload);
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(payload.toUpperCase(Locale.ROOT).getBytes(UTF_8));
          }
        });
    server.start();
    InetSocketAddress address = server.getAddress();
    URI endpoint =
        new URI("http", null, address.getHostString(), address.getPort(), "/", null, null);
    List<String> words = IntStream.range(0, 300).mapToObj(i -> "w".repeat(i + 1)).toList();

    try (HttpClient http = HttpClient.newHttpClient()) {
      Loader<String, String> translations =
          Loader.builder()
              .shared()
              .maxBatchSize(50)
              .maxBatchWeight(10_000, (String word) -> word.getBytes(UTF_8).length + 1)
              .rateLimit(5, Duration.ofSeconds(1))
              .maxConcurrentCalls(2)
              .maxQueuedKeys(10_000)
              .timeout(Duration.ofMinutes(1))
              .build(BatchFunction.positional(batch -> translate(http, endpoint, batch)));

      assertThat(BatchScope.map(words, translations::load))
          .isEqualTo(words.stream().map(word -> word.toUpperCase(Locale.ROOT)).toList());
    } finally {
      server.stop(0);
    }
    assertThat(payloads)
        .hasSizeBetween(6, 20)
        .allMatch(payload -> payload.length() <= 10_000 && payload.lines().count() <= 50);
  }

  static List<String> translate(HttpClient http, URI endpoint, List<String> words)
      throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(endpoint)
            .POST(BodyPublishers.ofString(String.join("\n", words)))
            .build();
    HttpResponse<String> response = http.send(request, BodyHandlers.ofString());
    if (response.statusCode() != 200) {
      throw new IOException("Translation failed with HTTP status " + response.statusCode());
    }
    return response.body().lines().toList();
  }
}
