package dev.batten.benchmarks;

import dev.batten.benchmarks.catalog.BenchmarkCatalog;
import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.CaseResult;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.ComparisonResult;
import dev.batten.benchmarks.model.Directories;
import dev.batten.benchmarks.probe.NodeScript;
import dev.batten.benchmarks.report.Chart;
import dev.batten.benchmarks.report.DocumentationPublisher;
import dev.batten.benchmarks.report.Report;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.runner.RunnerException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line. The exit status is non-zero only for bad options or a failed case. */
@Command(
    name = "./run bench",
    description = "Measures Batten beside its alternatives and prints the ratios.",
    sortOptions = false)
public final class Main implements Callable<Integer> {
  private static final double SMOKE_SCALE = 0.02;
  private static final int MAX_SCALE = 1_000;

  @Option(names = "--full", description = "Run every row, not only the main ones.")
  private boolean full;

  @Option(
      names = "--only",
      paramLabel = "<regex>",
      description = "Run the rows whose whole id matches.")
  private @Nullable Pattern idPattern;

  @Option(names = "--list", description = "List the rows' ids, and run nothing.")
  private boolean list;

  @Option(names = "--batten-only", description = "Do not measure the alternatives.")
  private boolean battenOnly;

  @Option(names = "--scale", paramLabel = "<factor>", description = "Multiply every duration.")
  private double scale = 1;

  @Option(names = "--smoke", description = "Run briefly, only to check that the rows work.")
  private boolean smoke;

  @Option(
      names = "--prof",
      paramLabel = "<name[:options]>",
      description = "Add a JMH profiler, such as jfr or stack:lines=5.")
  private List<String> profilers = new ArrayList<>();

  @Option(
      names = "--jvm-arg",
      paramLabel = "<argument>",
      description = "Add an argument to each measured JVM.")
  private List<String> jvmArguments = new ArrayList<>();

  @Option(
      names = "--publish",
      description = "With --full: write the results into docs/benchmarks.md and README.md.")
  private boolean publish;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  @SuppressWarnings("UnusedVariable") // picocli reads it.
  private boolean help;

  private final PrintWriter out;
  private final PrintWriter err;

  private Main(PrintWriter out, PrintWriter err) {
    this.out = out;
    this.err = err;
  }

  public static void main(String[] arguments) {
    // The benchmark uses no blackhole, so JMH need not start a JVM to detect the blackhole mode.
    System.setProperty("jmh.blackhole.autoDetect", "false");
    System.exit(
        execute(
            new PrintWriter(System.out, true, StandardCharsets.UTF_8),
            new PrintWriter(System.err, true, StandardCharsets.UTF_8),
            arguments));
  }

  static int execute(PrintWriter out, PrintWriter err, String... arguments) {
    return new CommandLine(new Main(out, err))
        .setOut(out)
        .setParameterExceptionHandler((e, _) -> printError(err, e, CommandLine.ExitCode.USAGE))
        .setExecutionExceptionHandler(
            (e, _, _) -> printError(err, e, CommandLine.ExitCode.SOFTWARE))
        .execute(arguments);
  }

  private static int printError(PrintWriter err, Exception exception, int exitStatus) {
    err.println(exception.getMessage());
    return exitStatus;
  }

  @Override
  public Integer call() throws Exception {
    validateOptions();
    List<Comparison> comparisons = selectComparisons();
    if (list) {
      comparisons.forEach(each -> out.printf("%-26s %s%n", each.id(), each.title()));
      return CommandLine.ExitCode.OK;
    }
    List<BenchmarkCase> cases = selectCases(comparisons);
    Files.createDirectories(Directories.RESULTS);
    String provenance = describeRun() + " on " + Environment.prepare(cases) + ".\n";
    Map<String, CaseResult> resultsByCaseId =
        runForks(JmhFork.planForks(cases.stream(), smoke ? SMOKE_SCALE : scale));
    List<ComparisonResult> results =
        comparisons.stream()
            .flatMap(comparison -> ComparisonResult.of(comparison, resultsByCaseId).stream())
            .toList();

    String report = Report.renderSections(results) + provenance;
    Files.writeString(Directories.RESULTS.resolve("results.md"), report);
    Files.writeString(
        Directories.RESULTS.resolve("cases.md"), Report.renderCases(resultsByCaseId.values()));
    Files.writeString(Directories.RESULTS.resolve("chart.svg"), Chart.render(results));
    out.println("\n" + report + "\nTables, chart and JMH's logs: " + Directories.RESULTS);
    if (!cases.stream().allMatch(each -> resultsByCaseId.containsKey(each.getId()))) {
      throw new IllegalStateException("Some cases failed, as shown above. Nothing was published.");
    }
    if (publish) {
      DocumentationPublisher.publish(
          Directories.REPOSITORY, results, BenchmarkCatalog.HEADLINES, provenance);
      out.println("Published in docs/benchmarks.md, docs/benchmarks.svg and README.md");
    }
    return CommandLine.ExitCode.OK;
  }

  private void validateOptions() {
    if (!(scale >= SMOKE_SCALE && scale <= MAX_SCALE)) {
      throw new IllegalArgumentException(
          "--scale must be between " + SMOKE_SCALE + " and " + MAX_SCALE + ", but is " + scale);
    }
    boolean modified = smoke || scale != 1 || !profilers.isEmpty() || !jvmArguments.isEmpty();
    if (publish && (!full || modified || battenOnly || idPattern != null)) {
      throw new IllegalArgumentException(
          "--publish takes only a standard run: pass --full and no other option");
    }
    if (publish && !NodeScript.isNodeInstalled()) {
      throw new IllegalArgumentException("--publish requires node on PATH");
    }
  }

  private List<Comparison> selectComparisons() {
    List<Comparison> comparisons =
        BenchmarkCatalog.getComparisons().stream().filter(this::isSelected).toList();
    if (comparisons.isEmpty()) {
      throw new IllegalArgumentException(
          "--only must match a row's whole id, but " + idPattern + " matches none: see --list");
    }
    return comparisons;
  }

  private boolean isSelected(Comparison comparison) {
    return idPattern == null
        ? full || list || comparison.inDefaultRun()
        : idPattern.matcher(comparison.id()).matches();
  }

  private List<BenchmarkCase> selectCases(List<Comparison> comparisons) {
    List<BenchmarkCase> cases =
        comparisons.stream()
            .flatMap(each -> battenOnly ? Stream.of(each.batten()) : each.streamCases())
            .toList();
    List<BenchmarkCase> jvmCases =
        cases.stream().filter(each -> !(each.measurement() instanceof NodeScript)).toList();
    if (jvmCases.size() == cases.size() || NodeScript.isNodeInstalled()) {
      return cases;
    }
    err.println("node is not on PATH, so Node's dataloader is not measured.");
    return jvmCases;
  }

  private String describeRun() {
    return smoke
        ? "A smoke run, whose values are meaningless,"
        : "Measured by `./run bench" + (full ? " --full`" : "`");
  }

  /** Runs the forks sequentially. The cases of a fork that fails get no result. */
  private Map<String, CaseResult> runForks(List<JmhFork> forks) throws IOException {
    Map<String, CaseResult> resultsByCaseId = new LinkedHashMap<>();
    for (int i = 0; i < forks.size(); i++) {
      JmhFork fork = forks.get(i);
      String name = fork.getGroup().name();
      Duration remaining = JmhFork.estimateDuration(forks.subList(i, forks.size()));
      err.printf(
          "[%2d/%d, %d:%02d left] %s%n",
          i + 1, forks.size(), remaining.toMinutes(), remaining.toSecondsPart(), name);
      Path logFile = Directories.RESULTS.resolve(name.replaceAll("\\W+", "-") + ".log");
      try {
        fork.run(jvmArguments, profilers, logFile)
            .forEach(result -> resultsByCaseId.put(result.benchmarkCase().getId(), result));
        if (!profilers.isEmpty()) {
          out.println(Files.readString(logFile));
        }
      } catch (RunnerException e) {
        err.println("FAILED: " + e.getMessage() + " (see " + logFile + ")");
      }
    }
    return resultsByCaseId;
  }
}
