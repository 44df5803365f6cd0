package dev.batten.demo.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.demo.CommandResult;
import dev.batten.demo.data.DatabaseOptions;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ServerTest {

  @Test
  void server_unsharedLoaders_sendsTwoQueriesPerRequest() {
    String out = CommandResult.getOutput("server", "--clients", "4");

    assertThat(out)
        .contains("simulated latency of 10 ms", "Customer#000000370, JAPAN")
        .containsPattern("a scope per request +40 +80 +1.0 ")
        .containsPattern("shared loaders +40 ");
  }

  @Test
  void sharedServer_requestsDuringACall_shareAQuery() throws Exception {
    List<Long> ids = LongStream.rangeClosed(1, 64).boxed().toList();
    try (var db = new DatabaseOptions(Duration.ofMillis(300)).open();
        var server = CustomerServer.startShared(db.getDao())) {
      List<String> responses =
          new LoadGenerator(ids.stream().map(List::of).toList()).sendRequests(server.getUri());

      assertThat(responses)
          .zipSatisfy(
              ids, (body, id) -> assertThat(body).startsWith("Customer#%09d, ".formatted(id)));
      assertThat(db.drainQueries())
          .hasSizeLessThan(2 * ids.size())
          .anyMatch(query -> query.keyCount() > 1);
    }
  }

  @Test
  void sharedServer_unknownCustomer_returns404OnLoopback() throws Exception {
    try (var db = new DatabaseOptions().open();
        var server = CustomerServer.startShared(db.getDao())) {
      assertThat(InetAddress.getByName(server.getUri().getHost()).isLoopbackAddress()).isTrue();
      assertThatThrownBy(
              () -> new LoadGenerator(List.of(List.of(0L))).sendRequests(server.getUri()))
          .hasMessageContaining("404: No such customer");
    }
  }
}
