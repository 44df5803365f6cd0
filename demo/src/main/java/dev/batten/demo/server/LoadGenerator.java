package dev.batten.demo.server;

import dev.batten.demo.DemoException;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.StructuredTaskScope;

/** Concurrent HTTP clients, each of which requests its customers sequentially. */
record LoadGenerator(List<List<Long>> customerIdsByClient) {

  /** Returns the response bodies, ordered by client and then by request. */
  List<String> sendRequests(URI baseUri) throws InterruptedException {
    try (var http =
            HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
        var scope = StructuredTaskScope.open()) {
      var clients =
          customerIdsByClient.stream()
              .map(ids -> scope.fork(() -> getCustomers(http, baseUri, ids)))
              .toList();
      scope.join();
      return clients.stream().flatMap(client -> client.get().stream()).toList();
    }
  }

  private static List<String> getCustomers(HttpClient http, URI baseUri, List<Long> ids)
      throws IOException, InterruptedException {
    List<String> bodies = new ArrayList<>();
    for (long id : ids) {
      var request = HttpRequest.newBuilder(baseUri.resolve(Long.toString(id))).build();
      var response = http.send(request, BodyHandlers.ofString());
      if (response.statusCode() != HttpURLConnection.HTTP_OK) {
        throw new DemoException(
            "%s returned %d: %s".formatted(request.uri(), response.statusCode(), response.body()));
      }
      bodies.add(response.body());
    }
    return bodies;
  }
}
