package dev.batten.benchmarks.backend;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/**
 * A loopback TCP proxy that adds a fixed delay to each round trip, as a network would. Every chunk
 * from a client is forwarded {@code delay} after its own arrival, so the delays of a message that
 * spans several chunks overlap. It runs on platform threads, which never wait for a carrier.
 */
final class DelayProxy implements AutoCloseable {
  private static final Thread.Builder THREADS = Thread.ofPlatform().daemon().name("delay-proxy");
  private static final int BUFFER_SIZE = 65_536;

  private final ServerSocket listener;
  private final InetSocketAddress serverAddress;
  private final Duration delay;

  private DelayProxy(InetSocketAddress serverAddress, Duration delay) throws IOException {
    this.listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    this.serverAddress = serverAddress;
    this.delay = delay;
  }

  static DelayProxy start(InetSocketAddress serverAddress, Duration delay) throws IOException {
    var proxy = new DelayProxy(serverAddress, delay);
    startThread(proxy::acceptConnections);
    return proxy;
  }

  InetSocketAddress getAddress() {
    return new InetSocketAddress(listener.getInetAddress(), listener.getLocalPort());
  }

  /** Stops accepting connections. An open connection ends when either side closes it. */
  @Override
  public void close() throws IOException {
    listener.close();
  }

  private Void acceptConnections() throws IOException {
    while (true) {
      Socket client = listener.accept();
      startThread(() -> forwardRequests(client));
    }
  }

  private Void forwardRequests(Socket client) throws IOException {
    try (client;
        var server = new Socket(serverAddress.getAddress(), serverAddress.getPort());
        var writer = Executors.newSingleThreadScheduledExecutor(THREADS.factory())) {
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      startThread(() -> forwardResponses(server, client));
      var buffer = new byte[BUFFER_SIZE];
      for (int length; (length = client.getInputStream().read(buffer)) >= 0; ) {
        byte[] chunk = Arrays.copyOf(buffer, length);
        var _ = writer.schedule(() -> write(server, chunk), delay.toNanos(), TimeUnit.NANOSECONDS);
      }
    }
    return null;
  }

  private static long forwardResponses(Socket server, Socket client) throws IOException {
    try (client) {
      return server.getInputStream().transferTo(client.getOutputStream());
    }
  }

  private static int write(Socket socket, byte[] chunk) throws IOException {
    socket.getOutputStream().write(chunk);
    return chunk.length;
  }

  /** An I/O error ends the thread and closes its sockets, which is how the client learns of it. */
  private static void startThread(Callable<?> task) {
    THREADS.start(new FutureTask<>(task));
  }
}
