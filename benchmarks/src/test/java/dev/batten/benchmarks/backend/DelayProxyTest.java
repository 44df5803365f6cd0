package dev.batten.benchmarks.backend;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DelayProxyTest {
  private static final Duration DELAY = Duration.ofMillis(20);

  @Test
  void forward_messageOfManyChunks_arrivesIntactAndNoEarlierThanTheDelay() throws Exception {
    var message = new byte[200_000];
    new Random(1).nextBytes(message);
    try (var listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
        var proxy = DelayProxy.start((InetSocketAddress) listener.getLocalSocketAddress(), DELAY);
        var client = new Socket(proxy.getAddress().getAddress(), proxy.getAddress().getPort())) {
      try (var server = listener.accept()) {
        long startNanos = System.nanoTime();
        client.getOutputStream().write(message);

        assertThat(server.getInputStream().readNBytes(message.length)).isEqualTo(message);
        assertThat(System.nanoTime() - startNanos).isGreaterThanOrEqualTo(DELAY.toNanos());
        server.getOutputStream().write(42);
      }

      assertThat(client.getInputStream().readAllBytes()).containsExactly(42);
    }
  }
}
