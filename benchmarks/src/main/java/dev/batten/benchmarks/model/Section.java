package dev.batten.benchmarks.model;

import java.util.List;
import java.util.Locale;

/** A table of the report. */
public enum Section {
  JDBC("An unchanged DAO behind BatchingDataSource", true),
  CALLS("Backend calls when tasks are out of step", true),
  DATABASE("Loaders on PostgreSQL", true),
  IN_MEMORY("Loaders on an in-memory backend", true),
  GRAPHQL("GraphQL", true),
  LATENCY("Latency", false),
  SPRING("Spring", false),
  FEATURES("The cost of features", false),
  RESOURCES("Memory, idle CPU and StructuredTaskScope", false);

  private final String heading;
  private final boolean inDefaultRun;

  Section(String heading, boolean inDefaultRun) {
    this.heading = heading;
    this.inDefaultRun = inDefaultRun;
  }

  public String getHeading() {
    return heading;
  }

  /** Returns the name in the comments that enclose this table in docs/benchmarks.md. */
  public String getMarkerName() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Returns a row of this table that compares throughput. */
  public Comparison compare(
      String id, String title, BenchmarkCase batten, BenchmarkCase... alternatives) {
    return new Comparison(
        this, id, title, Metric.THROUGHPUT, batten, List.of(alternatives), inDefaultRun);
  }
}
