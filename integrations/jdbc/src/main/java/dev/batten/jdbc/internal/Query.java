package dev.batten.jdbc.internal;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchFunction;
import dev.batten.Loader;
import dev.batten.spi.StatementTracer;
import java.sql.ParameterMetaData;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One SQL text: whether it can be merged, and the loader that does so. Thread-safe. */
final class Query {
  private static final Logger LOGGER = LoggerFactory.getLogger("dev.batten.jdbc");
  private static final int MAX_NAME_LENGTH = 200;
  private static final int MAX_BATCH_SIZE = 1_000;
  private static final Pattern LAYOUT = Pattern.compile("[\\s\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]+");

  private record Merging(
      ParsedQuery parsed, Dialect dialect, Loader<Execution, Execution.Outcome> loader) {}

  private final String sql;
  private final @Nullable Merging merging;
  private final Set<String> loggedReasons = ConcurrentHashMap.newKeySet();

  /** The results of {@link ParameterMetaData}'s methods. */
  private final Map<Object, Object> parameterMetaDataAnswers = new ConcurrentHashMap<>();

  /** Why no execution is merged. The first executions can set it too. */
  private volatile @Nullable String directReason;

  Query(String sql, PoolProfile profile, Supplier<ScopeConnection> scopeConnection) {
    this.sql = sql;
    Dialect dialect = profile.dialect();
    ParsedQuery parsed = null;
    try {
      if (dialect == null) {
        directReason = profile.productName() + " is not supported";
      } else {
        parsed = ParsedQuery.parse(sql);
        dialect.checkSupported(parsed);
      }
    } catch (ParsedQuery.UnsupportedSqlException e) {
      directReason = e.getMessage();
    }
    this.merging =
        dialect == null || parsed == null
            ? null
            : new Merging(parsed, dialect, newLoader(parsed, dialect, scopeConnection));
  }

  private Loader<Execution, Execution.Outcome> newLoader(
      ParsedQuery parsed, Dialect dialect, Supplier<ScopeConnection> scopeConnection) {
    var runner =
        new QueryRunner(sql, parsed, dialect, scopeConnection, reason -> directReason = reason);
    return Loader.builder()
        .name(getName())
        .cache(false)
        .ignoreTransaction() // An execution names its transaction's connection, if it needs that.
        .maxBatchSize(Math.min(MAX_BATCH_SIZE, dialect.getMaxExecutionCount(parsed)))
        .splitBy(Execution::getMergeKey)
        .build(BatchFunction.positional(runner::run));
  }

  /** Returns the SQL as one printable line of bounded length. */
  private String getName() {
    String line = LAYOUT.matcher(sql).replaceAll(" ").strip();
    return line.length() <= MAX_NAME_LENGTH ? line : line.substring(0, MAX_NAME_LENGTH) + "...";
  }

  String getSql() {
    return sql;
  }

  @Nullable String getDirectReason() {
    return directReason;
  }

  Map<Object, Object> getParameterMetaDataAnswers() {
    return parameterMetaDataAnswers;
  }

  int getParameterCount() {
    return merging == null ? 0 : merging.parsed.getParameterCount();
  }

  /**
   * Creates an execution of a query that has no {@linkplain #getDirectReason direct reason}.
   *
   * @param lease the caller's own connection; null to use the scope's
   */
  Execution newExecution(List<Binding> bindings, @Nullable Lease lease) {
    Merging known = requireNonNull(merging);
    var mergeKey = new @Nullable Object[bindings.size() + 1];
    for (int i = 0; i < bindings.size(); i++) {
      Binding binding = bindings.get(i);
      mergeKey[i] = known.parsed.isFixed(i) ? binding : known.dialect.getMergeClass(binding);
    }
    mergeKey[bindings.size()] = lease;
    StackTraceElement callSite =
        StatementTracer.isRecording() ? StatementTracer.findCallSite() : null;
    return new Execution(bindings, Arrays.asList(mergeKey), lease, callSite);
  }

  /** Parks until the execution has run, with any others of the scope. */
  Execution.Outcome execute(Execution execution) {
    return requireNonNull(merging).loader.load(execution);
  }

  /** Logs, once for each reason, that an execution in a scope was not merged. */
  void logDirectExecution(String reason) {
    if (LOGGER.isInfoEnabled() && loggedReasons.add(reason)) {
      LOGGER.info("Not merged, because {}: {}", reason, getName());
    }
  }
}
