package dev.batten.internal.trace;

import static dev.batten.internal.trace.TraceFormat.formatNumber;
import static dev.batten.internal.trace.TraceFormat.formatTime;

import dev.batten.BatchEvent;
import dev.batten.internal.util.Strings;
import java.util.ArrayList;
import java.util.List;

/** Renders a recording as plain text, short enough for an assertion's message. */
public final class TextRenderer {
  private static final int MAX_ROWS = 30;
  private static final int BAR_WIDTH = 32;

  private TextRenderer() {}

  public static String render(TraceBuffer.Snapshot snapshot, TraceBuffer.Snapshot statements) {
    TimeAxis axis = TimeAxis.of(snapshot.batches());
    StringBuilder out = new StringBuilder(TraceFormat.formatHeadline(snapshot, axis)).append('\n');
    if (!snapshot.loaders().isEmpty()) {
      appendTable(out, "<>>>>>", toLoaderRows(snapshot));
      appendOmittedCount(out, snapshot.loaders().size(), "more loader");
    }
    if (!snapshot.batches().isEmpty()) {
      appendTable(out, "<><>><<", toCallRows(snapshot, axis));
      appendOmittedCount(out, snapshot.calls(), "more call");
    }
    if (statements.calls() > 0) {
      appendTable(out, ">>><", toStatementRows(statements));
      appendOmittedCount(out, statements.loaders().size(), "more statement");
    }
    List<String> warnings = TraceWarnings.find(snapshot, statements);
    if (!warnings.isEmpty()) {
      out.append('\n');
      warnings.stream().limit(MAX_ROWS).forEach(text -> out.append("! ").append(text).append('\n'));
      appendOmittedCount(out, warnings.size(), "more warning");
    }
    return out.toString();
  }

  private static List<List<String>> toLoaderRows(TraceBuffer.Snapshot snapshot) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("loader", "loads", "hits", "calls", "keys", "failures"));
    for (TraceBuffer.Totals totals : limitRows(snapshot.loaders())) {
      rows.add(
          List.of(
              Strings.escapeControlCharacters(totals.loader()),
              formatNumber(totals.loads()),
              formatNumber(totals.hits()),
              formatNumber(totals.calls()),
              formatNumber(totals.keys()),
              formatNumber(totals.failures())));
    }
    return rows;
  }

  private static List<List<String>> toStatementRows(TraceBuffer.Snapshot statements) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("executed", "sent", "failures", "statement"));
    for (TraceBuffer.Totals totals : limitRows(statements.loaders())) {
      rows.add(
          List.of(
              formatNumber(totals.keys()),
              formatNumber(totals.calls()),
              formatNumber(totals.failures()),
              Strings.escapeControlCharacters(totals.loader())));
    }
    return rows;
  }

  private static List<List<String>> toCallRows(TraceBuffer.Snapshot snapshot, TimeAxis axis) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("call", "keys", "reason", "queued", "running", " . queued  # running", ""));
    for (BatchEvent call : limitRows(snapshot.batches())) {
      rows.add(
          List.of(
              Strings.escapeControlCharacters(call.loader()),
              formatNumber(call.size()),
              TraceFormat.formatReason(call),
              formatTime(call.queued()),
              formatTime(call.running()),
              drawBar(call, axis),
              Strings.escapeControlCharacters(TraceFormat.formatRemarks(call))));
    }
    return rows;
  }

  private static String drawBar(BatchEvent call, TimeAxis axis) {
    int start = Math.min(toColumn(axis.getStartOffset(call), axis), BAR_WIDTH - 1);
    int queued = Math.min(toColumn(axis.getQueuedOffset(call), axis), start);
    int end = Math.max(toColumn(axis.getEndOffset(call), axis), start + 1);
    return "|"
        + " ".repeat(queued)
        + ".".repeat(start - queued)
        + "#".repeat(end - start)
        + " ".repeat(BAR_WIDTH - end)
        + "|";
  }

  private static int toColumn(long nanos, TimeAxis axis) {
    return (int) Math.round(axis.toFraction(nanos) * BAR_WIDTH);
  }

  /** Appends the rows in columns; the alignment has a {@code <} or {@code >} for each. */
  private static void appendTable(StringBuilder out, String alignment, List<List<String>> rows) {
    int[] widths = new int[alignment.length()];
    for (List<String> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], row.get(i).length());
      }
    }
    out.append('\n');
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        String cell = row.get(i);
        String padding = " ".repeat(widths[i] - cell.length());
        line.append(alignment.charAt(i) == '<' ? cell + padding : padding + cell).append("  ");
      }
      out.append(line.toString().stripTrailing()).append('\n');
    }
  }

  private static <T> List<T> limitRows(List<T> items) {
    return items.subList(0, Math.min(items.size(), MAX_ROWS));
  }

  private static void appendOmittedCount(StringBuilder out, long total, String noun) {
    if (total > MAX_ROWS) {
      out.append("and ").append(TraceFormat.formatCount(total - MAX_ROWS, noun)).append('\n');
    }
  }
}
