package dev.batten.benchmarks.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Prerequisite;
import dev.batten.benchmarks.model.Sample;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BenchmarkCatalogTest {
  static Stream<Named<BenchmarkCase>> getInProcessCases() {
    return getCases(false);
  }

  private static Stream<Named<BenchmarkCase>> getCases(boolean hasPrerequisite) {
    return BenchmarkCatalog.getCases().stream()
        .filter(each -> each.measurement().getPrerequisite().isPresent() == hasPrerequisite)
        .map(each -> Named.of(each.getId(), each));
  }

  @ParameterizedTest
  @MethodSource("getInProcessCases")
  void measure_inProcessCase_loadsCorrectValuesFromItsBackend(BenchmarkCase benchmarkCase)
      throws Exception {
    assertMeasures(benchmarkCase);
  }

  @Test
  @Tag("extended")
  void measure_casesWithPrerequisite_loadCorrectValuesFromTheirBackends() throws Exception {
    Set<Prerequisite> prepared = new HashSet<>();
    for (var each : getCases(true).map(Named::getPayload).toList()) {
      Prerequisite prerequisite = each.measurement().getPrerequisite().orElseThrow();
      if (prepared.add(prerequisite)) {
        assertThat(prerequisite.prepare()).containsPattern("\\d+\\.\\d+");
      }
      assertMeasures(each);
    }
  }

  @Test
  void getComparisons_always_hasUniqueIds() {
    assertThat(BenchmarkCatalog.getComparisons())
        .extracting(Comparison::id)
        .doesNotHaveDuplicates();
  }

  private static void assertMeasures(BenchmarkCase benchmarkCase) throws Exception {
    Sample sample = benchmarkCase.measurement().measure(Duration.ZERO);

    assertThat(sample.requestCount()).as(benchmarkCase.getId()).isPositive();
    assertThat(sample.callCount() > 0)
        .as(benchmarkCase.getId())
        .isEqualTo(!benchmarkCase.implementation().equals("bare threads"));
  }
}
