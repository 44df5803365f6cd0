package dev.batten.demo.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import dev.batten.Trace;
import dev.batten.demo.DemoCommand;
import dev.batten.demo.DemoException;
import dev.batten.demo.WarmUpOption;
import dev.batten.demo.data.Database;
import dev.batten.demo.data.DatabaseOptions;
import dev.batten.demo.data.Loaders;
import dev.batten.demo.data.Measurement;
import dev.batten.demo.data.Order;
import dev.batten.demo.data.Query;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** Runs each implementation of the report, compares the results, and prints what each cost. */
@Command(
    name = "./run demo",
    description = "Renders an order report with and without batching, and counts the queries.")
public final class ReportCommand extends DemoCommand {
  private static final int SAMPLE_ROW_COUNT = 2;

  @Mixin private DatabaseOptions databaseOptions = new DatabaseOptions();
  @Mixin private WarmUpOption warmUp = new WarmUpOption();

  @Option(
      names = "--page",
      paramLabel = "<file>",
      description = "Where to write the timeline as HTML (default: ${DEFAULT-VALUE}).")
  private Path outputFile = Path.of("target", "timeline.html");

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  @SuppressWarnings("UnusedVariable") // picocli reads it.
  private boolean help;

  @Override
  protected void run(PrintWriter out) throws Exception {
    try (Database db = databaseOptions.open()) {
      List<Order> orders = db.getDao().findOrders();
      out.printf("%s.%n", db.describe());
      out.printf(
          Locale.ROOT,
          "A report of %,d orders: order -> customer -> nation, order -> lines -> part and"
              + " supplier.%n%n",
          orders.size());

      Loaders loaders = Loaders.create(db.getDao());
      var implementations = new LinkedHashMap<String, Report>();
      implementations.put("naive N+1", new NaiveReport(db.getDao()));
      implementations.put("BatchingDataSource", WrappedDaoReport.create(db));
      implementations.put("BatchScope.map", new MapReport(loaders));
      implementations.put("StructuredTaskScope", new StructuredReport(loaders));
      implementations.put("java-dataloader", new DataLoaderReport(db.getDao()));
      List<Row> rows = compareReports(implementations, db, orders, warmUp.getDuration(), out);

      out.printf("%nAll reports are equal. They begin:%n");
      rows.stream().limit(SAMPLE_ROW_COUNT).forEach(row -> printRow(row, out));

      // A separate run, so that the times above do not include the recording.
      Trace trace = Trace.record(() -> new MapReport(loaders).render(orders));
      out.printf("%nThe timeline of BatchScope.map:%n%s%n", trace.timeline().stripTrailing());
      out.printf("%nAs a page: %s%n", writePage(trace.html()).toUri());
    }
  }

  /** Prints a line of costs for each implementation, and returns the rows they agree on. */
  static List<Row> compareReports(
      SequencedMap<String, Report> implementations,
      Database db,
      List<Order> orders,
      Duration warmUp,
      PrintWriter out)
      throws Exception {
    out.printf("%-20s %8s %9s   %s%n", "", "queries", "time", "keys in each query");
    List<Row> expected = List.of();
    for (var implementation : implementations.entrySet()) {
      var run = Measurement.run(db, warmUp, () -> implementation.getValue().render(orders));
      out.printf(
          Locale.ROOT,
          "%-20s %,8d %,6d ms   %s%n",
          implementation.getKey(),
          run.queries().size(),
          run.elapsedMillis(),
          formatKeyCounts(run.queries()));

      String firstName = implementations.firstEntry().getKey();
      if (implementation.getKey().equals(firstName)) {
        expected = run.result();
      } else if (!run.result().equals(expected)) {
        throw new DemoException(
            "The reports of %s and %s differ".formatted(firstName, implementation.getKey()));
      }
    }
    return expected;
  }

  /** Returns, for example, "customers 428, parts 900+372". */
  private static String formatKeyCounts(List<Query> queries) {
    if (queries.stream().allMatch(query -> query.keyCount() == 1)) {
      return "1";
    }
    return queries.stream()
        .collect(
            groupingBy(
                Query::table,
                TreeMap::new,
                mapping(query -> Integer.toString(query.keyCount()), joining("+"))))
        .entrySet()
        .stream()
        .map(table -> table.getKey() + " " + table.getValue())
        .collect(joining(", "));
  }

  private static void printRow(Row row, PrintWriter out) {
    out.printf(
        Locale.ROOT,
        "  Order %d, %s (%s), total %,.2f%n",
        row.order().id(),
        row.customer().name(),
        row.nation().name(),
        row.order().total());
    for (Row.Item item : row.items()) {
      out.printf(
          "    %2d x %-45s %s%n",
          item.line().quantity(), item.part().name(), item.supplier().name());
    }
  }

  private Path writePage(String html) {
    try {
      Path file = outputFile.toAbsolutePath();
      Path directory = file.getParent();
      if (directory != null) {
        Files.createDirectories(directory);
      }
      return Files.writeString(file, html);
    } catch (IOException e) {
      throw new DemoException(
          "Cannot write %s (%s): choose another --page".formatted(outputFile, e), e);
    }
  }
}
