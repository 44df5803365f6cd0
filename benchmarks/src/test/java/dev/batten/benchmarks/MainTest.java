package dev.batten.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.benchmarks.catalog.BenchmarkCatalog;
import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.Comparison;
import java.io.File;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  @Tag("extended")
  void execute_smokeRun_measuresBothSidesInAForkedJvm() {
    assertThat(execute("--smoke", "--only", "hits")).as(err.toString()).isZero();

    assertThat(out.toString()).containsPattern("cache hits.*java-dataloader.*× .*\\| 1 / 1 ");
    assertThat(err.toString()).contains("1/1");
  }

  @ParameterizedTest
  @CsvSource({
    "--only nothing, matches none",
    "--only (, --only",
    "--scale 0, must be between",
    "--scale NaN, must be between",
    "--publish, only a standard run",
    "--full --smoke --publish, only a standard run",
    "--full --only hits --publish, only a standard run",
    "--fast, Unknown option"
  })
  void execute_invalidOptions_printsErrorWithoutStackTrace(String arguments, String message) {
    assertThat(execute(arguments.split(" "))).isNotZero();

    assertThat(err.toString()).contains(message).doesNotContain("\tat ");
    assertThat(out.toString()).isEmpty();
  }

  @Test
  void estimateDuration_wholeCatalog_fitsTheDocumentedTimes() {
    List<Comparison> comparisons = BenchmarkCatalog.getComparisons();

    assertThat(estimateDuration(comparisons.stream().filter(Comparison::inDefaultRun)))
        .isLessThan(Duration.ofSeconds(260));
    assertThat(estimateDuration(comparisons.stream())).isLessThan(Duration.ofMinutes(10));
  }

  @ParameterizedTest
  @CsvSource({"hits, 2", "spring-batched, 4"})
  void filterClassPath_frameworkJars_keptOnlyForGroupsThatUseThem(String id, int expectedCount) {
    List<String> jars =
        List.of(
            "lib/batten-runtime-1.jar",
            "lib/jmh-core-1.jar",
            "lib/batten-spring-boot-starter-1.jar",
            "lib/spring-tx-1.jar");
    Stream<BenchmarkCase> cases =
        BenchmarkCatalog.getComparisons().stream()
            .filter(row -> row.id().equals(id))
            .map(Comparison::batten);

    String classPath =
        JmhFork.planForks(cases, 1)
            .getFirst()
            .filterClassPath(String.join(File.pathSeparator, jars));

    assertThat(classPath)
        .isEqualTo(String.join(File.pathSeparator, jars.subList(0, expectedCount)));
  }

  private static Duration estimateDuration(Stream<Comparison> comparisons) {
    return JmhFork.estimateDuration(
        JmhFork.planForks(comparisons.flatMap(Comparison::streamCases), 1));
  }

  private int execute(String... arguments) {
    return Main.execute(new PrintWriter(out, true), new PrintWriter(err, true), arguments);
  }
}
