package dev.batten;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One SQL statement sent to a database. It holds no parameter values.
 *
 * @param sql the statement as the application wrote it
 * @param executions how many of the application's executions it served: 1 unless it was merged
 * @param startNanos {@link System#nanoTime()} when it was sent
 * @param running how long it took
 * @param failure what the driver threw, if it did
 * @param site the application's line that executed it; for a merged statement, one of the lines
 * @param directCause why it could not be merged, if it could not
 */
public record StatementEvent(
    String sql,
    int executions,
    long startNanos,
    Duration running,
    @Nullable Throwable failure,
    @Nullable StackTraceElement site,
    @Nullable String directCause) {}
