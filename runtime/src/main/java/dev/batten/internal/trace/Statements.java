package dev.batten.internal.trace;

import dev.batten.BatchEvent;
import dev.batten.FlushReason;
import dev.batten.StatementEvent;
import java.time.Duration;

/**
 * Lets a {@link TraceBuffer} hold statements. Each is stored as a call whose loader is the SQL text
 * and whose keys are the executions that it served.
 */
public final class Statements {
  private Statements() {}

  public static BatchEvent toCall(StatementEvent statement) {
    return new BatchEvent(
        statement.sql(),
        statement.executions(),
        FlushReason.DIRECT,
        statement.startNanos(),
        Duration.ZERO,
        statement.running(),
        statement.failure(),
        null,
        statement.site(),
        statement.directCause());
  }

  public static StatementEvent fromCall(BatchEvent call) {
    return new StatementEvent(
        call.loader(),
        call.size(),
        call.startNanos(),
        call.running(),
        call.failure(),
        call.site(),
        call.directCause());
  }
}
