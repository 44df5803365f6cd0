package dev.batten.benchmarks.report;

import static java.util.stream.Collectors.groupingBy;

import com.google.errorprone.annotations.FormatMethod;
import dev.batten.benchmarks.model.ComparisonResult;
import dev.batten.benchmarks.model.Metric;
import dev.batten.benchmarks.model.Section;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Draws throughput ratios as SVG: a bar from 1× on a logarithmic axis, grouped by section. */
public final class Chart {
  private static final int WIDTH = 1_100;
  private static final int HEADER_HEIGHT = 56;
  private static final int ROW_HEIGHT = 22;
  private static final int TITLE_END_X = 440;
  private static final int AXIS_START_X = 456;
  private static final int AXIS_END_X = 840;

  /** The axis runs from 1 / MAX_RATIO to MAX_RATIO. Longer bars are clipped. */
  private static final int MAX_RATIO = 32;

  private final StringBuilder svg = new StringBuilder();

  private Chart() {}

  public static String render(List<ComparisonResult> results) {
    Map<Section, List<ComparisonResult>> sections =
        results.stream()
            .filter(result -> result.comparison().metric() == Metric.THROUGHPUT)
            .filter(result -> result.getRatio().isPresent())
            .collect(
                groupingBy(
                    result -> result.comparison().section(), TreeMap::new, Collectors.toList()));
    int rowCount = sections.values().stream().mapToInt(rows -> rows.size() + 1).sum();
    var chart = new Chart();
    chart.drawAxis(HEADER_HEIGHT + ROW_HEIGHT * rowCount);
    int y = HEADER_HEIGHT;
    for (var section : sections.entrySet()) {
      chart.append(
          "<text x=\"%d\" y=\"%d\" text-anchor=\"end\" font-weight=\"bold\">%s</text>",
          TITLE_END_X, y + 16, escapeXml(section.getKey().getHeading()));
      y += ROW_HEIGHT;
      for (ComparisonResult result : section.getValue()) {
        chart.drawBar(result, y);
        y += ROW_HEIGHT;
      }
    }
    return chart.svg + "</svg>\n";
  }

  private void drawAxis(int bottomY) {
    append(
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" \
        font-family="sans-serif" font-size="12" fill="#1f2328">
        <rect width="100%%" height="100%%" fill="white"/>
        <text x="16" y="24" font-size="15" font-weight="bold">Batten's throughput, relative to the alternative named on the right</text>
        <text x="16" y="42" fill="#57606a">Blue: Batten is faster. Orange: Batten is slower.</text>\
        """,
        WIDTH, bottomY + 34);
    for (double ratio = 2.0 / MAX_RATIO; ratio < MAX_RATIO; ratio *= 2) {
      append(
          """
          <path d="M%1$.1f %2$d V%3$d" stroke="%4$s"/>
          <text x="%1$.1f" y="%5$d" text-anchor="middle" fill="#57606a">%6$s</text>\
          """,
          computeX(ratio),
          HEADER_HEIGHT,
          bottomY,
          ratio == 1 ? "#57606a" : "#e1e4e8",
          bottomY + 16,
          ratio < 1 ? "1/" + Math.round(1 / ratio) : ComparisonResult.formatRatio(ratio));
    }
  }

  private void drawBar(ComparisonResult result, int y) {
    double ratio = result.getRatio().orElseThrow();
    append(
        """
        <text x="%1$d" y="%2$d" text-anchor="end">%3$s</text>
        <path d="M%4$.1f %5$d H%6$.1f" stroke-width="14" stroke="%7$s"/>
        <text x="%8$d" y="%2$d" text-anchor="end" font-weight="bold">%9$s</text>
        <text x="%10$d" y="%2$d" fill="#57606a">%11$s</text>\
        """,
        TITLE_END_X,
        y + 14,
        escapeXml(result.comparison().title()),
        computeX(1),
        y + 10,
        computeX(ratio),
        ratio >= 1 ? "#2f6fb3" : "#e08a2e",
        AXIS_END_X + 52,
        ComparisonResult.formatRatio(ratio),
        AXIS_END_X + 62,
        escapeXml(result.getBestAlternative().orElseThrow().benchmarkCase().implementation()));
  }

  @FormatMethod
  private void append(String format, Object... arguments) {
    svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
  }

  private static double computeX(double ratio) {
    double offset = Math.clamp(Math.log(ratio) / Math.log(MAX_RATIO), -1, 1);
    return AXIS_START_X + (AXIS_END_X - AXIS_START_X) * (offset + 1) / 2;
  }

  private static String escapeXml(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;");
  }
}
