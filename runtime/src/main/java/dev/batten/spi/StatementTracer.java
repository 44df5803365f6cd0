package dev.batten.spi;

import dev.batten.StatementEvent;
import dev.batten.internal.monitor.ActiveRecorders;
import dev.batten.internal.monitor.Listeners;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.DefaultScopeConfig;
import dev.batten.internal.scope.ScopeConfig;
import dev.batten.internal.util.Preconditions;
import dev.batten.internal.util.StackFrames;
import org.jspecify.annotations.Nullable;

/** Lets a database integration add its statements to the traces that are being recorded. */
public final class StatementTracer {
  private StatementTracer() {}

  /** {@return whether a trace observes the current thread; cheap when none does} */
  public static boolean isRecording() {
    return !ActiveRecorders.getCurrent().isEmpty() || getScopeConfig().capturesCallSites();
  }

  /**
   * {@return the application's line on the current stack, outside any database library, or null}
   */
  public static @Nullable StackTraceElement findCallSite() {
    return StackFrames.findCallSite();
  }

  /**
   * Notifies the current thread's traces and listeners of a statement.
   *
   * @param statement a statement that has ended
   */
  public static void record(StatementEvent statement) {
    Preconditions.requireNonNull(statement, "statement");
    Listeners.notifyAll(
        Listeners.union(getScopeConfig().listeners(), ActiveRecorders.getCurrent()),
        listener -> listener.onStatement(statement));
  }

  private static ScopeConfig getScopeConfig() {
    return DefaultScopeConfig.getInherited(CurrentParticipant.get());
  }
}
