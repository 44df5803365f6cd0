package dev.batten.demo.data;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.regex.Pattern;
import net.ttddyy.dsproxy.ExecutionInfo;
import net.ttddyy.dsproxy.QueryInfo;
import net.ttddyy.dsproxy.listener.QueryExecutionListener;

/** Records the lookups by key that reach the pool, and adds a simulated latency to each query. */
final class QueryRecorder implements QueryExecutionListener {
  private final Pattern tablePattern;
  private final Duration latency;
  private final BlockingQueue<Query> queries = new LinkedBlockingQueue<>();

  QueryRecorder(Schema schema, Duration latency) {
    this.tablePattern = Pattern.compile(Pattern.quote(schema.qualifyTable("")) + "(\\w+)");
    this.latency = latency;
  }

  /** Returns the lookups since the previous call, oldest first. */
  List<Query> drainQueries() {
    List<Query> drained = new ArrayList<>();
    queries.drainTo(drained);
    return drained;
  }

  @Override
  public void beforeQuery(ExecutionInfo execution, List<QueryInfo> statements) {
    for (QueryInfo statement : statements) {
      var table = tablePattern.matcher(statement.getQuery());
      int keyCount = countKeys(statement);
      if (keyCount > 0 && table.find()) {
        queries.add(new Query(table.group(1), keyCount));
      }
    }
    if (latency.isPositive()) {
      try {
        Thread.sleep(latency); // The caller holds its connection, as during a real round trip.
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public void afterQuery(ExecutionInfo execution, List<QueryInfo> statements) {}

  /** Every parameter of the demos' statements is a key or an array of keys. */
  private static int countKeys(QueryInfo statement) {
    return statement.getParametersList().stream()
        .flatMap(List::stream)
        .mapToInt(parameter -> parameter.getArgs()[1] instanceof Object[] keys ? keys.length : 1)
        .sum();
  }
}
