package dev.batten.benchmarks.backend;

import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The rows that a workload loads. The value of a key is the key of the next round, which makes each
 * round depend on the previous one.
 *
 * @param keyFactory converts a row number to a key
 * @param valueFunction computes the expected value of a key
 * @param database where the rows are stored, or empty if they are computed in memory
 */
public record Dataset<K>(
    String name,
    LongFunction<K> keyFactory,
    UnaryOperator<K> valueFunction,
    Supplier<Backend<K>> backendFactory,
    Optional<Database> database) {

  /** A value minus its key. Each round has its own key range, so there is no accidental hit. */
  public static final int STRIDE = 30_011;

  public static final Dataset<Long> LONGS = createInMemory("Long", id -> id, id -> id + STRIDE);
  public static final Dataset<Long> IDENTITY = createInMemory("identity", id -> id, id -> id);
  public static final Dataset<String> STRINGS =
      createInMemory("String", id -> "customer-" + id, id -> id);

  /** Returns the rows of {@link #LONGS}, read from {@code database}. */
  public static Dataset<Long> of(Database database) {
    return new Dataset<>(
        database.name(),
        LONGS.keyFactory,
        LONGS.valueFunction,
        () -> DatabaseBackend.getInstance(database),
        Optional.of(database));
  }

  private static <K> Dataset<K> createInMemory(
      String name, LongFunction<K> keyFactory, UnaryOperator<K> valueFunction) {
    return new Dataset<>(
        name,
        keyFactory,
        valueFunction,
        () -> new InMemoryBackend<>(valueFunction),
        Optional.empty());
  }

  @Override
  public String toString() {
    return name;
  }
}
