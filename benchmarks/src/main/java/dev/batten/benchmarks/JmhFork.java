package dev.batten.benchmarks;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.CaseResult;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/**
 * A JVM that measures the cases of one group. Their iterations are interleaved, so that a slow
 * period of the machine affects both sides of a ratio.
 *
 * @param scale multiplies every duration
 */
record JmhFork(List<BenchmarkCase> cases, double scale) {
  private static final Duration WARM_UP_PER_CASE = Duration.ofMillis(300);
  private static final int WARM_UP_ITERATIONS_PER_CASE = 3;

  private static final String CLASS_PATH_PROPERTY = "java.class.path";

  /** Jars whose presence alone adds context bridges or checks to every scope. */
  private static final Pattern FRAMEWORK_JAR =
      Pattern.compile("(batten-(jdbc|micrometer|spring)|spring|context-propagation)-.*\\.jar");

  /** The estimated time to start a JVM and pre-touch its heap. */
  private static final Duration START_UP_DURATION = Duration.ofMillis(1_300);

  static List<JmhFork> planForks(Stream<BenchmarkCase> cases, double scale) {
    return BenchmarkCase.removeDuplicates(cases).stream()
        .collect(groupingBy(BenchmarkCase::group, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(groupCases -> new JmhFork(groupCases, scale))
        .toList();
  }

  static Duration estimateDuration(List<JmhFork> forks) {
    return forks.stream().map(JmhFork::estimateDuration).reduce(Duration.ZERO, Duration::plus);
  }

  private Duration estimateDuration() {
    return START_UP_DURATION
        .plus(getWarmUpDuration())
        .plus(getIterationDuration().multipliedBy(getIterationCount()));
  }

  BenchmarkGroup getGroup() {
    return cases.getFirst().group();
  }

  /** Runs the JVM. JMH's output, including that of {@code profilers}, goes to {@code logFile}. */
  List<CaseResult> run(List<String> jvmArguments, List<String> profilers, Path logFile)
      throws RunnerException {
    int warmUpIterationCount = WARM_UP_ITERATIONS_PER_CASE * cases.size();
    String heapSize = getGroup().heapGigabytes() + "g";
    var options =
        new OptionsBuilder()
            .include(InterleavedBenchmark.class.getName())
            .param("caseIndexes", InterleavedBenchmark.encodeCases(cases))
            .param("warmUpDuration", getWarmUpDuration().dividedBy(warmUpIterationCount).toString())
            .param("iterationDuration", getIterationDuration().toString())
            .forks(1)
            .warmupIterations(warmUpIterationCount)
            .measurementIterations(getIterationCount())
            // A measurement times itself and outlasts these, so JMH invokes it once per iteration.
            .warmupTime(TimeValue.milliseconds(1))
            .measurementTime(TimeValue.milliseconds(1))
            .syncIterations(false)
            .timeout(TimeValue.seconds(60 + 3 * getIterationDuration().toSeconds()))
            .shouldFailOnError(true)
            .jvmArgs(
                "--enable-preview",
                "--sun-misc-unsafe-memory-access=allow",
                "-Xms" + heapSize,
                "-Xmx" + heapSize,
                "-XX:+AlwaysPreTouch",
                "-Dwarnings=" + logFile + ".warnings")
            .jvmArgsAppend(jvmArguments.toArray(String[]::new))
            .output(logFile.toString());
    for (String profiler : profilers) {
      String[] nameAndOptions = profiler.split(":", 2);
      options.addProfiler(nameAndOptions[0], nameAndOptions.length > 1 ? nameAndOptions[1] : "");
    }
    List<IterationResult> iterations = runIterations(new Runner(options.build()));
    return IntStream.range(0, cases.size())
        .mapToObj(caseIndex ->
            new CaseResult(
                cases.get(caseIndex),
                IntStream.iterate(caseIndex, i -> i < iterations.size(), i -> i + cases.size())
                    .mapToObj(i -> SampleCounters.readSample(iterations.get(i)))
                    .toList()))
        .toList();
  }

  /** JMH has no option for a fork's class path: it copies this JVM's system property. */
  private List<IterationResult> runIterations(Runner runner) throws RunnerException {
    String classPath = System.getProperty(CLASS_PATH_PROPERTY);
    System.setProperty(CLASS_PATH_PROPERTY, filterClassPath(classPath));
    try {
      return List.copyOf(runner.runSingle().getAggregatedResult().getIterationResults());
    } finally {
      System.setProperty(CLASS_PATH_PROPERTY, classPath);
    }
  }

  String filterClassPath(String classPath) {
    return Stream.of(classPath.split(File.pathSeparator, -1))
        .filter(entry ->
            getGroup().usesFrameworks()
                || !FRAMEWORK_JAR.matcher(new File(entry).getName()).matches())
        .collect(joining(File.pathSeparator));
  }

  private int getIterationCount() {
    return getGroup().iterationCount() * cases.size();
  }

  private Duration getIterationDuration() {
    return applyScale(getGroup().iterationDuration());
  }

  private Duration getWarmUpDuration() {
    return applyScale(
        getGroup().warmUpDuration().plus(WARM_UP_PER_CASE.multipliedBy(cases.size())));
  }

  private Duration applyScale(Duration duration) {
    return Duration.ofNanos(Math.round(duration.toNanos() * scale));
  }
}
