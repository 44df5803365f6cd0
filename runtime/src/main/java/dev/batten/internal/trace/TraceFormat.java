package dev.batten.internal.trace;

import dev.batten.BatchEvent;
import java.time.Duration;
import java.util.Locale;

/** Formatting that the text and HTML renderers share. It ignores the default locale. */
public final class TraceFormat {
  private TraceFormat() {}

  public static String formatNumber(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  public static String formatCount(long value, String noun) {
    return formatNumber(value) + " " + noun + (value == 1 ? "" : "s");
  }

  static String formatTime(Duration time) {
    return formatTime(time.toNanos());
  }

  static String formatTime(long nanos) {
    return nanos < 1_000_000_000
        ? String.format(Locale.ROOT, nanos < 10_000_000 ? "%.2f ms" : "%.1f ms", nanos / 1e6)
        : String.format(Locale.ROOT, "%,.2f s", nanos / 1e9);
  }

  /** Returns the form that consoles and IDEs turn into a link. */
  static String formatSite(StackTraceElement site) {
    return new StackTraceElement(
            site.getClassName(), site.getMethodName(), site.getFileName(), site.getLineNumber())
        .toString();
  }

  static String formatReason(BatchEvent call) {
    return call.reason().name().toLowerCase(Locale.ROOT);
  }

  /** Names a failure by its class alone: its message may hold a key. */
  static String formatRemarks(BatchEvent call) {
    Throwable failure = call.failure();
    String failed = failure == null ? "" : "threw " + failure.getClass().getName();
    String held = call.heldBy() == null ? "" : "held by " + call.heldBy();
    return failed + (failed.isEmpty() || held.isEmpty() ? "" : ", ") + held;
  }

  static String formatHeadline(TraceBuffer.Snapshot snapshot, TimeAxis axis) {
    long loads = snapshot.loaders().stream().mapToLong(TraceBuffer.Totals::loads).sum();
    long calls = snapshot.calls();
    String counts = formatCount(loads, "load") + ", " + formatCount(calls, "call");
    if (calls == 0) {
      return counts;
    }
    int kept = snapshot.batches().size();
    return counts
        + (kept < calls ? "; the first " + formatNumber(kept) + " are drawn," : "")
        + " over "
        + formatTime(axis.lengthNanos());
  }
}
