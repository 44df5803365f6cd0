package dev.batten.demo.data;

import dev.batten.demo.IntRangeConverter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that choose a demo's database: a picocli mixin. */
public final class DatabaseOptions {

  @Option(
      names = "--jdbc-url",
      paramLabel = "<url>",
      converter = PostgresUrlConverter.class,
      description =
          "Use PostgreSQL instead of embedded H2. The data goes into a new schema, which is"
              + " dropped at the end.")
  private @Nullable String jdbcUrl;

  @Option(
      names = "--latency",
      paramLabel = "<ms>",
      converter = LatencyConverter.class,
      description = "Add a simulated latency to each query (default: ${DEFAULT-VALUE}).")
  private int latencyMillis;

  @Option(
      names = "--orders",
      paramLabel = "<count>",
      converter = OrderCountConverter.class,
      description = "How many orders to generate (default: ${DEFAULT-VALUE}).")
  private int orderCount = 500;

  /** Creates options whose default latency is zero. */
  public DatabaseOptions() {
    this(Duration.ZERO);
  }

  public DatabaseOptions(Duration defaultLatency) {
    latencyMillis = Math.toIntExact(defaultLatency.toMillis());
  }

  /** Connects, and generates the data. */
  public Database open() throws SQLException {
    Schema schema = jdbcUrl == null ? H2Server.createSchema() : new Schema(jdbcUrl, "PostgreSQL");
    try {
      TpchTables.createTables(schema, orderCount);
      return new Database(schema, Duration.ofMillis(latencyMillis));
    } catch (SQLException | RuntimeException e) {
      try (schema) {
        throw e;
      }
    }
  }

  static final class LatencyConverter extends IntRangeConverter {
    LatencyConverter() {
      super(0, 1_000);
    }
  }

  static final class OrderCountConverter extends IntRangeConverter {
    OrderCountConverter() {
      super(1, TpchTables.MAX_ORDER_COUNT);
    }
  }

  /** Rejects an invalid URL without quoting it, since it may contain a password. */
  static final class PostgresUrlConverter implements ITypeConverter<String> {
    /** The driver logs the URLs that it cannot parse. */
    private static final Logger DRIVER_LOG = Logger.getLogger("org.postgresql");

    @Override
    public String convert(String url) {
      DRIVER_LOG.setLevel(Level.OFF);
      if (Driver.parseURL(url, null) == null) {
        throw new TypeConversionException(
            "expected jdbc:postgresql://host:port/database?user=name&password=secret");
      }
      return url;
    }
  }
}
