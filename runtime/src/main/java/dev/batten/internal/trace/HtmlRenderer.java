package dev.batten.internal.trace;

import static dev.batten.internal.trace.TraceFormat.formatCount;
import static dev.batten.internal.trace.TraceFormat.formatNumber;
import static dev.batten.internal.trace.TraceFormat.formatTime;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.batten.BatchEvent;
import dev.batten.FlushReason;
import dev.batten.internal.util.Strings;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Renders a recording as one HTML page. Zooming is done by the style sheet, so the page's policy
 * can forbid every script and request. All text from outside goes through {@link #escape}.
 */
public final class HtmlRenderer {
  /**
   * Calls that overlap are stacked, up to this many in a lane; further ones are drawn over them.
   */
  private static final int MAX_LANE_ROWS = 16;

  /** A deeper stack than this is drawn with thin bars. */
  private static final int MAX_THICK_BAR_ROWS = 4;

  private static final int MAX_TICKS_IN_VIEW = 12;
  private static final int MAX_ZOOM = 100;

  private static final String HEAD =
      """
      <!DOCTYPE html>
      <html lang="en">
      <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; style-src 'unsafe-inline'">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Batten trace</title>
      <style>
      %s
      </style>
      </head>
      <body>
      """
          .formatted(readStyleSheet());

  private static final String CONTROLS =
      """
      <div class="controls">
      <span><i style="--color:var(--queued)"></i>queued</span>
      <span><i style="--color:var(--running)"></i>running, with its keys</span>
      <span><i style="--color:var(--run)"></i>one-key run</span>
      <span><i style="--color:var(--window)"></i>forced by the window</span>
      <span><i style="--color:var(--failed)"></i>failed</span>
      <span class="zoom" role="radiogroup" aria-label="Zoom">Zoom
      <label><input type="radio" name="zoom" checked>1&times;</label>
      <label><input type="radio" name="zoom" id="zoom10">10&times;</label>
      <label><input type="radio" name="zoom" id="zoom100">100&times;</label></span>
      </div>
      """;

  private final StringBuilder out = new StringBuilder(HEAD);
  private final TraceBuffer.Snapshot snapshot;
  private final TimeAxis axis;
  private final Set<SingleKeyCallDetector.Line> linesWithRuns;

  private HtmlRenderer(TraceBuffer.Snapshot snapshot) {
    this.snapshot = snapshot;
    this.axis = TimeAxis.of(snapshot.batches());
    this.linesWithRuns =
        snapshot.runs().stream().map(SingleKeyCallDetector.Run::line).collect(toSet());
  }

  public static String render(TraceBuffer.Snapshot snapshot, TraceBuffer.Snapshot statements) {
    return new HtmlRenderer(snapshot).renderPage(statements);
  }

  private static String readStyleSheet() {
    try (InputStream css = HtmlRenderer.class.getResourceAsStream("trace.css")) {
      return new String(css.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String renderPage(TraceBuffer.Snapshot statements) {
    write("<h1>%s</h1>\n<ul class=\"warnings\">\n", TraceFormat.formatHeadline(snapshot, axis));
    TraceWarnings.find(snapshot, statements).forEach(warning -> write("<li>%s</li>\n", warning));
    out.append("</ul>\n");
    if (!snapshot.batches().isEmpty()) {
      writeChart();
      writeTable();
    }
    if (statements.calls() > 0) {
      writeStatements(statements);
    }
    return out.append("</body>\n</html>\n").toString();
  }

  private void writeStatements(TraceBuffer.Snapshot statements) {
    out.append(
        """
        <details open><summary>The SQL statements</summary><table>
        <thead><tr><th>Statement<th>Executed<th>Sent<th>Failures</thead>
        """);
    for (TraceBuffer.Totals totals : statements.loaders()) {
      write(
          "<tr><td>%s<td>%s<td>%s<td>%s\n",
          totals.loader(),
          formatNumber(totals.keys()),
          formatNumber(totals.calls()),
          formatNumber(totals.failures()));
    }
    out.append("</table></details>\n");
  }

  private void writeChart() {
    out.append(CONTROLS).append("<div class=\"chart\" tabindex=\"0\">\n");
    writeTicks();
    Set<String> named =
        snapshot.loaders().stream().map(TraceBuffer.Totals::loader).collect(toSet());
    Map<String, List<BatchEvent>> lanes =
        snapshot.batches().stream()
            .collect(
                groupingBy(call ->
                    named.contains(call.loader()) ? call.loader() : TraceBuffer.OTHER_LOADERS));
    for (TraceBuffer.Totals totals : snapshot.loaders()) {
      writeLane(totals, lanes.getOrDefault(totals.loader(), List.of()));
    }
    out.append("</div>\n");
  }

  /** Writes the ticks of the closest zoom, each marked with the widest zoom that shows it. */
  private void writeTicks() {
    long step = chooseTickStep();
    out.append("<div class=\"lane axis\"><div class=\"label\"></div><div class=\"track\">\n");
    for (long at = 0; at < axis.lengthNanos(); at += step) {
      for (int zoom = 1; zoom <= MAX_ZOOM; zoom *= 10) {
        boolean labelFits = (1 - axis.toFraction(at)) * zoom * MAX_TICKS_IN_VIEW >= 1;
        if (labelFits && at % (step * MAX_ZOOM / zoom) == 0) {
          write(
              "<span class=\"tick z%s\" style=\"left:%s\">%s ms</span>\n",
              zoom,
              formatPercent(axis.toFraction(at)),
              BigDecimal.valueOf(at, 6).stripTrailingZeros().toPlainString());
          break;
        }
      }
    }
    out.append("</div></div>\n");
  }

  /** Returns the smallest of 1, 2, 5, 10, 20... nanoseconds that leaves room for the labels. */
  private long chooseTickStep() {
    long minimum = Math.ceilDiv(axis.lengthNanos(), MAX_TICKS_IN_VIEW * MAX_ZOOM);
    for (long decade = 1; ; decade *= 10) {
      for (long step : new long[] {decade, 2 * decade, 5 * decade}) {
        if (step >= minimum) {
          return step;
        }
      }
    }
  }

  private void writeLane(TraceBuffer.Totals totals, List<BatchEvent> calls) {
    int[] rows = assignRows(calls);
    int depth = 1;
    for (int row : rows) {
      depth = Math.max(depth, row + 1);
    }
    write(
        "<section class=\"lane%s\"><div class=\"label\"><h2>%s</h2>%s, %s<br>%s%s</div>\n",
        depth > MAX_THICK_BAR_ROWS ? " dense" : "",
        totals.loader(),
        formatCount(totals.loads(), "load"),
        formatCount(totals.hits(), "hit"),
        formatCount(totals.calls(), "call"),
        calls.size() == totals.calls()
            ? formatSizes(calls)
            : ", " + formatCount(totals.keys(), "key"));
    write("<div class=\"track\" style=\"--rows:%s\">\n", depth);
    for (int i = 0; i < rows.length; i++) {
      writeBar(calls.get(i), rows[i]);
    }
    out.append("</div></section>\n");
  }

  private static String formatSizes(List<BatchEvent> calls) {
    if (calls.isEmpty()) {
      return "";
    }
    IntSummaryStatistics sizes = calls.stream().mapToInt(BatchEvent::size).summaryStatistics();
    String minimum = sizes.getMin() == sizes.getMax() ? "" : formatNumber(sizes.getMin()) + " to ";
    return " of " + minimum + formatCount(sizes.getMax(), "key");
  }

  /**
   * Assigns each call the first row that is free at its start, or else the one that is free first.
   */
  private int[] assignRows(List<BatchEvent> calls) {
    long[] rowEndNanos = new long[MAX_LANE_ROWS];
    int[] rows = new int[calls.size()];
    for (int i = 0; i < rows.length; i++) {
      BatchEvent call = calls.get(i);
      int row = 0;
      for (int next = 1;
          next < MAX_LANE_ROWS && rowEndNanos[row] > axis.getQueuedOffset(call);
          next++) {
        if (rowEndNanos[next] < rowEndNanos[row]) {
          row = next;
        }
      }
      rows[i] = row;
      rowEndNanos[row] = Math.max(rowEndNanos[row], axis.getEndOffset(call));
    }
    return rows;
  }

  private void writeBar(BatchEvent call, int row) {
    long length = axis.getEndOffset(call) - axis.getQueuedOffset(call);
    String description =
        "%s, %s; queued %s, running %s"
            .formatted(
                formatCount(call.size(), "key"),
                TraceFormat.formatReason(call),
                formatTime(call.queued()),
                formatTime(call.running()));
    String notes = formatNotes(call);
    write(
        "<div class=\"call%s\" style=\"--row:%s;left:%s;width:%s\" title=\"%s\">"
            + "<b style=\"width:%s\"><span>%s</span></b></div>\n",
        getCssClass(call),
        row,
        formatPercent(axis.toFraction(axis.getQueuedOffset(call))),
        formatPercent(axis.toFraction(length)),
        notes.isEmpty() ? description : description + "; " + notes,
        formatPercent((double) call.running().toNanos() / Math.max(1, length)),
        formatNumber(call.size()));
  }

  private String getCssClass(BatchEvent call) {
    if (call.failure() != null) {
      return " failed";
    }
    if (call.reason() == FlushReason.WINDOW) {
      return " window";
    }
    return call.size() == 1 && linesWithRuns.contains(new SingleKeyCallDetector.Line(call))
        ? " run"
        : "";
  }

  private void writeTable() {
    out.append(
        """
        <details><summary>The calls as a table</summary><table>
        <thead><tr><th>Loader<th>Keys<th>Reason<th>Start<th>Queued<th>Running<th>Notes</thead>
        """);
    for (BatchEvent call : snapshot.batches()) {
      write(
          "<tr><td>%s<td>%s<td>%s<td>%s<td>%s<td>%s<td>%s\n",
          call.loader(),
          formatNumber(call.size()),
          TraceFormat.formatReason(call),
          formatTime(axis.getStartOffset(call)),
          formatTime(call.queued()),
          formatTime(call.running()),
          formatNotes(call));
    }
    out.append("</table></details>\n");
  }

  private static String formatNotes(BatchEvent call) {
    String remarks = TraceFormat.formatRemarks(call);
    StackTraceElement site = call.site();
    return site == null
        ? remarks
        : "from " + TraceFormat.formatSite(site) + (remarks.isEmpty() ? "" : ", " + remarks);
  }

  /** Appends the markup with each value escaped. */
  @SuppressWarnings("AnnotateFormatMethod")
  private void write(String markup, Object... values) {
    Object[] escaped = new Object[values.length];
    for (int i = 0; i < values.length; i++) {
      escaped[i] = escape(values[i].toString());
    }
    out.append(markup.formatted(escaped));
  }

  private static String formatPercent(double fraction) {
    return String.format(Locale.ROOT, "%.5f%%", fraction * 100);
  }

  private static String escape(String text) {
    return Strings.escapeControlCharacters(text)
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }
}
