package dev.batten.benchmarks.report;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.CaseResult;
import dev.batten.benchmarks.model.ComparisonResult;
import dev.batten.benchmarks.model.Metric;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.report.MarkdownTable.Column;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Renders results as Markdown tables. */
public final class Report {
  private static final Column<ComparisonResult> WORKLOAD =
      new Column<>("Workload", result -> result.comparison().title());

  private static final List<Column<CaseResult>> CASE_COLUMNS =
      List.of(
          new Column<>("Requests", Metric.THROUGHPUT::format),
          new Column<>("p50", Metric.MEDIAN_LATENCY::format),
          new Column<>("p99", Metric.TAIL_LATENCY::format),
          new Column<>("Maximum", Metric.MAX_LATENCY::format),
          new Column<>("Calls", Metric.CALLS::format),
          new Column<>("CPU per key", Metric.CPU_PER_LOAD::format),
          new Column<>("Case", result -> result.benchmarkCase().getId()));

  private Report() {}

  /** Returns a heading and a table for each section that has results. */
  public static String renderSections(List<ComparisonResult> results) {
    var text = new StringBuilder();
    renderTables(results)
        .forEach((section, table) ->
            text.append("### ").append(section.getHeading()).append("\n\n" + table + "\n"));
    return text.toString();
  }

  /** Returns every metric of every case that loads keys, including the slower alternatives. */
  public static String renderCases(Collection<CaseResult> results) {
    return MarkdownTable.render(
        CASE_COLUMNS,
        results.stream().filter(result -> result.benchmarkCase().loadCount() > 0).toList());
  }

  static Map<Section, String> renderTables(List<ComparisonResult> results) {
    Map<Section, String> tables = new EnumMap<>(Section.class);
    results.stream()
        .collect(groupingBy(result -> result.comparison().section()))
        .forEach((section, rows) ->
            tables.put(section, MarkdownTable.render(getColumns(section, rows), rows)));
    return tables;
  }

  /** Returns the README's table. A ratio below 1 is bold. */
  static String renderHeadlines(List<Headline> headlines, List<ComparisonResult> results) {
    Map<String, ComparisonResult> resultsById =
        results.stream().collect(toMap(result -> result.comparison().id(), result -> result));
    Function<String, String> formatRatio =
        id -> {
          double ratio = requireNonNull(resultsById.get(id), id).getRatio().orElseThrow();
          return (ratio < 1 ? "**%s**" : "%s").formatted(ComparisonResult.formatRatio(ratio));
        };
    return MarkdownTable.render(
        List.<Column<Headline>>of(
            new Column<>("Workload", Headline::title),
            new Column<>("Compared with", Headline::alternative),
            new Column<>(
                "Batten's speed",
                row -> row.comparisonIds().stream().map(formatRatio).collect(joining(", ")))),
        headlines);
  }

  private static List<Column<ComparisonResult>> getColumns(
      Section section, List<ComparisonResult> rows) {
    if (section == Section.CALLS) {
      return getCallCountColumns(rows);
    }
    List<Column<ComparisonResult>> columns = new ArrayList<>();
    columns.add(WORKLOAD);
    columns.add(
        new Column<>("Batten", result -> result.comparison().metric().format(result.batten())));
    columns.add(
        new Column<>(
            "Compared with",
            result -> formatAlternative(result, best -> best.benchmarkCase().implementation())));
    columns.add(
        new Column<>(
            "Comparison value",
            result -> formatAlternative(result, result.comparison().metric()::format)));
    columns.add(
        new Column<>(
            "Ratio", result -> result.getRatio().map(ComparisonResult::formatRatio).orElse("")));
    if (section != Section.RESOURCES) {
      columns.add(createPairColumn(section == Section.JDBC ? "Statements" : "Calls", Metric.CALLS));
    }
    if (section == Section.IN_MEMORY) {
      columns.add(createPairColumn("CPU per key", Metric.CPU_PER_LOAD));
    }
    return columns;
  }

  /** Returns a column per implementation, since fewer calls can come with a longer latency. */
  private static List<Column<ComparisonResult>> getCallCountColumns(List<ComparisonResult> rows) {
    Stream<Column<ComparisonResult>> implementations =
        rows.stream()
            .flatMap(row -> row.comparison().streamCases())
            .map(BenchmarkCase::implementation)
            .distinct()
            .map(name -> new Column<>(name, row -> formatCallsAndLatency(row, name)));
    return Stream.concat(Stream.of(WORKLOAD), implementations).toList();
  }

  private static String formatCallsAndLatency(ComparisonResult row, String implementation) {
    return Stream.concat(Stream.of(row.batten()), row.alternatives().stream())
        .filter(result -> result.benchmarkCase().implementation().equals(implementation))
        .map(result -> Metric.CALLS.format(result) + " in " + Metric.MEDIAN_LATENCY.format(result))
        .collect(joining());
  }

  private static Column<ComparisonResult> createPairColumn(String heading, Metric metric) {
    return new Column<>(
        heading,
        result ->
            metric.format(result.batten())
                + formatAlternative(result, best -> " / " + metric.format(best)));
  }

  private static String formatAlternative(
      ComparisonResult result, Function<CaseResult, String> formatter) {
    return result.getBestAlternative().map(formatter).orElse("");
  }
}
