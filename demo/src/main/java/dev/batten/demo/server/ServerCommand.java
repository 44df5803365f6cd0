package dev.batten.demo.server;

import dev.batten.demo.DemoCommand;
import dev.batten.demo.DemoException;
import dev.batten.demo.IntRangeConverter;
import dev.batten.demo.data.Database;
import dev.batten.demo.data.DatabaseOptions;
import dev.batten.demo.data.Measurement;
import dev.batten.demo.data.Order;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Sends the same requests to a server without shared loaders, and to one with them. */
@Command(
    name = "server",
    description = "Counts the queries of a busy HTTP server, with and without shared loaders.")
public final class ServerCommand extends DemoCommand {
  private static final int REQUESTS_PER_CLIENT = 10;

  // Keys merge only while calls are in flight, and a local H2 responds before the next key arrives.
  @Mixin private DatabaseOptions databaseOptions = new DatabaseOptions(Duration.ofMillis(10));

  @Option(
      names = "--clients",
      paramLabel = "<count>",
      converter = ClientCountConverter.class,
      description = "How many clients send requests concurrently (default: ${DEFAULT-VALUE}).")
  private int clientCount = CustomerServer.MAX_CLIENTS;

  @Override
  protected void run(PrintWriter out) throws Exception {
    try (Database db = databaseOptions.open();
        var unshared = CustomerServer.startUnshared(db.getDao());
        var shared = CustomerServer.startShared(db.getDao())) {
      out.printf("%s.%n", db.describe());
      out.printf(
          "%d clients make %d requests each, and a request loads a customer, then its nation.%n%n",
          clientCount, REQUESTS_PER_CLIENT);
      LoadGenerator generator = createLoadGenerator(db.getDao().findOrders());
      generator.sendRequests(shared.getUri()); // Warms up the HTTP code, for both.

      out.printf("%-20s %8s %8s %14s %9s%n", "", "requests", "queries", "keys per query", "time");
      List<String> expected = measure("a scope per request", generator, unshared, db, out);
      if (!measure("shared loaders", generator, shared, db, out).equals(expected)) {
        throw new DemoException("The two servers returned different responses");
      }
      out.printf("%nBoth servers returned the same responses, such as: %s%n", expected.getFirst());
    }
  }

  /** Distributes the orders' customers over the clients, repeating them as needed. */
  private LoadGenerator createLoadGenerator(List<Order> orders) {
    return new LoadGenerator(
        IntStream.range(0, clientCount * REQUESTS_PER_CLIENT)
            .mapToObj(i -> orders.get(i % orders.size()).customerId())
            .gather(Gatherers.windowFixed(REQUESTS_PER_CLIENT))
            .toList());
  }

  private static List<String> measure(
      String name, LoadGenerator generator, CustomerServer server, Database db, PrintWriter out)
      throws Exception {
    var run = Measurement.run(db, Duration.ZERO, () -> generator.sendRequests(server.getUri()));
    out.printf(
        Locale.ROOT,
        "%-20s %,8d %,8d %14.1f %,6d ms%n",
        name,
        run.result().size(),
        run.queries().size(),
        run.getKeysPerQuery(),
        run.elapsedMillis());
    return run.result();
  }

  static final class ClientCountConverter extends IntRangeConverter {
    ClientCountConverter() {
      super(1, CustomerServer.MAX_CLIENTS);
    }
  }
}
