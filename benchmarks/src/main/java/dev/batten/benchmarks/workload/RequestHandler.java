package dev.batten.benchmarks.workload;

import dev.batten.benchmarks.backend.Backend;
import java.util.List;

/** One implementation of a request. It is called by many clients concurrently. */
@FunctionalInterface
public interface RequestHandler<K> extends AutoCloseable {

  /** Returns, for each of {@code keys} in order, the value loaded in the workload's last round. */
  List<K> handle(List<K> keys) throws Exception;

  /** Stops the handler's background threads. */
  @Override
  default void close() {}

  /** Creates a handler before each iteration, outside the measured time. */
  @FunctionalInterface
  interface Factory<K> {
    RequestHandler<K> create(Backend<K> backend, Workload<K> workload);
  }
}
