package dev.batten.benchmarks.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.benchmarks.catalog.BenchmarkCatalog;
import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.CaseResult;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.ComparisonResult;
import dev.batten.benchmarks.model.Directories;
import dev.batten.benchmarks.model.Metric;
import dev.batten.benchmarks.model.Sample;
import dev.batten.benchmarks.model.Section;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
  private static final BenchmarkGroup GROUP = BenchmarkGroup.of("test", 0);

  private final Map<String, CaseResult> resultsByCaseId = new HashMap<>();

  @Test
  void getRatio_severalAlternatives_usesTheBest() {
    Comparison row =
        Section.DATABASE.compare(
            "id", "title", addResult("batten", 300), addResult("slow", 50), addResult("fast", 200));

    assertThat(getResult(row).getRatio()).contains(1.5);
    assertThat(getResult(row.withMetric(Metric.MEDIAN_LATENCY)).getRatio().orElseThrow())
        .isBetween(1.49, 1.51);
    assertThat(Report.renderSections(List.of(getResult(row))))
        .containsPattern("fast +\\| 200/s ±0% +\\| 1.5× ");
  }

  @Test
  void getRatio_alternativeFailed_isEmpty() {
    Comparison row =
        Section.DATABASE.compare(
            "id", "title", addResult("batten", 300), addResult("slow", 50), createCase("failed"));

    assertThat(getResult(row).getRatio()).isEmpty();
  }

  @Test
  void format_severalIterations_usesMedianSpeedTotalCountsAndLargestMaximum() {
    CaseResult result = resultsByCaseId.get(addResult("batten", 100, 700, 200).getId());

    assertThat(Metric.THROUGHPUT.format(result)).isEqualTo("200/s ±150%");
    assertThat(Metric.OPTIMAL_RUNS.format(result)).isEqualTo("30% of 1,000");
    assertThat(Metric.MAX_LATENCY.format(result)).isEqualTo("10 ms");
  }

  @Test
  void renderSections_callCounts_hasAColumnPerMeasuredImplementation() {
    Comparison row =
        Section.CALLS.compare(
            "id", "title", addResult("batten", 100), createCase("absent"), addResult("other", 50));

    assertThat(Report.renderSections(List.of(getResult(row))))
        .containsPattern("\\| batten +\\| other +\\|\n")
        .contains("| 2 in 10 ms | 4 in 20 ms |");
  }

  @Test
  void renderChart_titleWithMarkup_keepsItAsText() throws Exception {
    Comparison row =
        Section.DATABASE.compare("id", "<b> & co", addResult("a", 2), addResult("b", 1));

    byte[] svg = Chart.render(List.of(getResult(row))).getBytes(StandardCharsets.UTF_8);

    var document =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(new ByteArrayInputStream(svg));
    assertThat(document.getDocumentElement().getTextContent()).contains("<b> & co");
  }

  @Test
  void publish_wholeCatalogTwice_replacesOnlyTheGeneratedBlocks(@TempDir Path repository)
      throws Exception {
    Path page = copyFromRepository("docs/benchmarks.md", repository);
    Path readme = copyFromRepository("README.md", repository);

    DocumentationPublisher.publish(
        repository, createCatalogResults(111), BenchmarkCatalog.HEADLINES, "First run.\n");
    DocumentationPublisher.publish(
        repository, createCatalogResults(777), BenchmarkCatalog.HEADLINES, "Second run.\n");

    assertThat(page)
        .content()
        .contains("Second run.", "777/s", "## Method")
        .contains(BenchmarkCatalog.getComparisons().stream().map(Comparison::title).toList())
        .doesNotContain("First run.", "111/s");
    assertThat(readme)
        .content()
        .startsWith("# Batten")
        .contains(BenchmarkCatalog.HEADLINES.stream().map(Headline::title).toList());
    assertThat(repository.resolve("docs/benchmarks.svg")).exists();
  }

  @Test
  void publish_readmeWithoutMarkers_throwsAndWritesNothing(@TempDir Path repository)
      throws Exception {
    Path page = copyFromRepository("docs/benchmarks.md", repository);
    Files.writeString(repository.resolve("README.md"), "# Batten\n");

    assertThatThrownBy(() ->
            DocumentationPublisher.publish(
                repository, createCatalogResults(1), BenchmarkCatalog.HEADLINES, "A run.\n"))
        .hasMessageContaining("<!-- benchmarks:start -->");
    assertThat(page).hasSameTextualContentAs(Directories.REPOSITORY.resolve("docs/benchmarks.md"));
  }

  private static Path copyFromRepository(String file, Path targetDirectory) throws IOException {
    Path target = targetDirectory.resolve(file);
    Files.createDirectories(target.getParent());
    return Files.copy(Directories.REPOSITORY.resolve(file), target);
  }

  private List<ComparisonResult> createCatalogResults(double throughput) {
    BenchmarkCatalog.getCases().forEach(each -> addResult(each, throughput));
    return BenchmarkCatalog.getComparisons().stream().map(this::getResult).toList();
  }

  private ComparisonResult getResult(Comparison comparison) {
    return ComparisonResult.of(comparison, resultsByCaseId).orElseThrow();
  }

  private static BenchmarkCase createCase(String implementation) {
    return new BenchmarkCase(GROUP, implementation, "", 1, _ -> createSample(1));
  }

  private BenchmarkCase addResult(String implementation, double... throughputs) {
    return addResult(createCase(implementation), throughputs);
  }

  private BenchmarkCase addResult(BenchmarkCase benchmarkCase, double... throughputs) {
    List<Sample> samples = DoubleStream.of(throughputs).mapToObj(ReportTest::createSample).toList();
    resultsByCaseId.put(benchmarkCase.getId(), new CaseResult(benchmarkCase, samples));
    return benchmarkCase;
  }

  /** Returns one second of sequential requests, with 200 calls and a probe value of 100. */
  private static Sample createSample(double requestCount) {
    double latencySeconds = 1 / requestCount;
    return new Sample(
        requestCount,
        new Sample.Timing(1, 1),
        new Sample.Latency(latencySeconds, latencySeconds, latencySeconds),
        200,
        100);
  }
}
