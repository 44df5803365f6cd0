package dev.batten.benchmarks.catalog;

import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.report.Headline;
import java.util.List;
import java.util.stream.Stream;

/** Every row of the report, and the ones that the README shows. */
public final class BenchmarkCatalog {
  public static final List<Headline> HEADLINES =
      List.of(
          Headline.of(
              "An unchanged DAO, 100 items of 2 lookups, PostgreSQL on loopback and 1 ms away",
              "a loop",
              "jdbc-100",
              "jdbc-remote-100"),
          Headline.of(
              "`map` on PostgreSQL, one client, 3 rounds of 1, 5 and 20 keys",
              "java-dataloader",
              "pg-map-1",
              "pg-map-5",
              "pg-map-20"),
          Headline.of(
              "A shared loader on PostgreSQL, 3 rounds of 5 keys, 16 and 256 clients",
              "java-dataloader",
              "pg-shared-c16-5",
              "pg-shared-c256-5"),
          Headline.of(
              "`loadAll` of 1, 10 and 1,000 keys, in-memory backend",
              "java-dataloader",
              "loadAll-1",
              "loadAll-10",
              "loadAll-1000"),
          Headline.of(
              "`map` of 1,000 items, in-memory backend: a parked thread per key",
              "java-dataloader: a future per key",
              "map-futures-1000"));

  private BenchmarkCatalog() {}

  public static List<Comparison> getComparisons() {
    return Stream.of(
            JdbcComparisons.create(),
            CallCountComparisons.create(),
            DatabaseComparisons.create(),
            InMemoryComparisons.create(),
            GraphQlComparisons.create(),
            SpringComparisons.create(),
            FeatureComparisons.create(),
            ResourceComparisons.create())
        .flatMap(List::stream)
        .toList();
  }

  public static List<BenchmarkCase> getCases() {
    return BenchmarkCase.removeDuplicates(
        getComparisons().stream().flatMap(Comparison::streamCases));
  }
}
