package dev.batten.demo.data;

import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;

/** A schema filled with the demos' data, and a record of the queries that it receives. */
public final class Database implements AutoCloseable {
  private final Schema schema;
  private final Duration latency;
  private final QueryRecorder recorder;
  private final DataSource dataSource;

  Database(Schema schema, Duration latency) {
    this.schema = schema;
    this.latency = latency;
    this.recorder = new QueryRecorder(schema, latency);
    this.dataSource = ProxyDataSourceBuilder.create(schema.getPool()).listener(recorder).build();
  }

  /** Returns where the data is stored, and the simulated latency if there is one. */
  public String describe() {
    String location = "TPC-H data in " + schema.describe();
    return latency.isZero()
        ? location
        : "%s, with a simulated latency of %d ms per query".formatted(location, latency.toMillis());
  }

  public DataSource getDataSource() {
    return dataSource;
  }

  /** Returns the DAO on {@link #getDataSource()}. */
  public OrderDao getDao() {
    return createDao(dataSource);
  }

  /** Returns the DAO on {@code wrapper}, which must delegate to {@link #getDataSource()}. */
  public OrderDao createDao(DataSource wrapper) {
    return new OrderDao(wrapper, schema);
  }

  /** Returns the lookups by key since the previous call, oldest first. */
  public List<Query> drainQueries() {
    return recorder.drainQueries();
  }

  /** Drops the data. */
  @Override
  public void close() {
    schema.close();
  }
}
