package dev.batten.benchmarks.report;

import dev.batten.benchmarks.model.ComparisonResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Writes one run's results into docs/benchmarks.md, its chart and the README. A generated block
 * stands between the comments {@code <!-- name:start -->} and {@code <!-- name:end -->}.
 */
public final class DocumentationPublisher {
  private DocumentationPublisher() {}

  /**
   * Replaces the generated blocks. Writes nothing if a marker is missing.
   *
   * @param provenance a sentence that names the command and the machine
   */
  public static void publish(
      Path repository, List<ComparisonResult> results, List<Headline> headlines, String provenance)
      throws IOException {
    Path reportFile = repository.resolve("docs/benchmarks.md");
    String report = replaceBlock(Files.readString(reportFile), "environment", provenance);
    for (var table : Report.renderTables(results).entrySet()) {
      report = replaceBlock(report, table.getKey().getMarkerName(), table.getValue());
    }
    Path readmeFile = repository.resolve("README.md");
    String readme =
        replaceBlock(
            Files.readString(readmeFile), "benchmarks", Report.renderHeadlines(headlines, results));

    Files.writeString(reportFile, report);
    Files.writeString(readmeFile, readme);
    Files.writeString(
        repository.resolve("docs/benchmarks.svg"),
        Chart.render(
            results.stream().filter(result -> result.comparison().inDefaultRun()).toList()));
  }

  private static String replaceBlock(String page, String name, String content) {
    String startMarker = "<!-- " + name + ":start -->";
    String endMarker = "<!-- " + name + ":end -->";
    int startIndex = page.indexOf(startMarker);
    int endIndex = page.indexOf(endMarker);
    if (startIndex < 0 || endIndex < startIndex) {
      throw new IllegalStateException(
          "Cannot publish: the page has no " + startMarker + " followed by " + endMarker);
    }
    return page.substring(0, startIndex + startMarker.length())
        + "\n\n"
        + content
        + "\n"
        + page.substring(endIndex);
  }
}
