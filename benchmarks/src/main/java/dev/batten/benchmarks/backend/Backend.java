package dev.batten.benchmarks.backend;

import dev.batten.BatchFunction;
import java.util.List;
import java.util.Map;

/** The batch function that every implementation of a workload calls. */
public interface Backend<K> extends BatchFunction<K, K> {

  @Override
  Map<K, K> fetch(List<K> keys);

  /** Returns the number of calls, or of SQL statements, since this backend was created. */
  long getCallCount();
}
