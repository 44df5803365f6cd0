package dev.batten.demo.server;

import static dev.batten.BatchFunction.keyedBy;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.batten.BatchScope;
import dev.batten.LoadException;
import dev.batten.Loader;
import dev.batten.MissingKeyException;
import dev.batten.demo.data.Customer;
import dev.batten.demo.data.Nation;
import dev.batten.demo.data.OrderDao;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.LongFunction;

/** Serves {@code GET /customers/<id>} on loopback, with a virtual thread for each request. */
final class CustomerServer implements AutoCloseable {
  /** The JDK's server closes idle connections beyond this many. */
  static final int MAX_CLIENTS = 200;

  private static final String PATH = "/customers/";

  private final ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
  private final LongFunction<String> renderer;
  private final HttpServer server;

  /** A scope for each request. A request has one key per round, so there is nothing to batch. */
  static CustomerServer startUnshared(OrderDao dao) throws IOException {
    var customers = Loader.of(keyedBy(dao::findCustomers, Customer::id));
    var nations = Loader.of(keyedBy(dao::findNations, Nation::id));
    return new CustomerServer(
        id -> BatchScope.call(() -> describeCustomer(id, customers, nations)));
  }

  /** Shared loaders merge the loads of all requests, and need no scope. */
  static CustomerServer startShared(OrderDao dao) throws IOException {
    var customers = Loader.builder().shared().build(keyedBy(dao::findCustomers, Customer::id));
    var nations = Loader.builder().shared().build(keyedBy(dao::findNations, Nation::id));
    return new CustomerServer(id -> describeCustomer(id, customers, nations));
  }

  private static String describeCustomer(
      long id, Loader<Long, Customer> customers, Loader<Long, Nation> nations) {
    Customer customer = customers.load(id);
    return customer.name() + ", " + nations.load(customer.nationId()).name();
  }

  private CustomerServer(LongFunction<String> renderer) throws IOException {
    this.renderer = renderer;
    server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), MAX_CLIENTS);
    server.createContext(PATH, this::handleRequest);
    server.setExecutor(executor);
    server.start();
  }

  /** Returns the address to which a customer's id is appended. */
  URI getUri() {
    InetSocketAddress address = server.getAddress();
    try {
      return new URI(
          "http", null, address.getAddress().getHostAddress(), address.getPort(), PATH, null, null);
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    executor.close();
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    try {
      long id = Long.parseLong(exchange.getRequestURI().getPath().substring(PATH.length()));
      sendResponse(exchange, HTTP_OK, renderer.apply(id));
    } catch (NumberFormatException | MissingKeyException _) {
      sendResponse(exchange, HTTP_NOT_FOUND, "No such customer");
    } catch (LoadException e) {
      sendResponse(exchange, HTTP_INTERNAL_ERROR, "The database failed: " + e.getCause());
    }
  }

  private static void sendResponse(HttpExchange exchange, int status, String text)
      throws IOException {
    try (exchange) {
      byte[] body = text.getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
