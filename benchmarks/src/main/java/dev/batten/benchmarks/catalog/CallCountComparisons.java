package dev.batten.benchmarks.catalog;

import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.BenchmarkGroup;
import dev.batten.benchmarks.model.Comparison;
import dev.batten.benchmarks.model.Metric;
import dev.batten.benchmarks.model.Section;
import dev.batten.benchmarks.probe.BattenCallPatterns;
import dev.batten.benchmarks.probe.CallCountProbe;
import dev.batten.benchmarks.probe.CallPattern;
import dev.batten.benchmarks.probe.CallPattern.FirstLevel;
import dev.batten.benchmarks.probe.DataLoaderCallPatterns;
import dev.batten.benchmarks.probe.NodeScript;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;

/** Backend calls per request where cache hits or uneven latency put the items out of step. */
final class CallCountComparisons {
  private static final BenchmarkGroup GROUP =
      BenchmarkGroup.of("call counts", 0).withIterations(1, Duration.ofMillis(600));

  private CallCountComparisons() {}

  static List<Comparison> create() {
    return List.of(
        compare(
            "calls-cache-hits",
            "100 items, 5 levels, half of each level cached",
            new CallPattern(100, 5, FirstLevel.WHOLE, true, 0, 0),
            1),
        compare(
            "calls-streamed",
            "100 items, 2 levels, the first streamed at 1 ms per key",
            new CallPattern(100, 2, FirstLevel.STREAMED, false, 0, 0),
            1),
        compare(
            "calls-chunked",
            "500 items, 2 levels, the first in 20 calls of 5 to 26 ms",
            new CallPattern(500, 2, FirstLevel.CHUNKED, false, 0, 0),
            1),
        compare(
            "calls-slow-parents",
            "50 items wait 5 to 201 ms, then load",
            new CallPattern(50, 1, FirstLevel.WHOLE, false, 5, 4),
            1),
        compare(
            "calls-concurrent",
            "100 items wait 10 ms, then load; 64 clients",
            new CallPattern(100, 1, FirstLevel.WHOLE, false, 10, 0),
            64));
  }

  private static Comparison compare(String id, String title, CallPattern pattern, int clientCount) {
    BiFunction<String, CallCountProbe.Request, BenchmarkCase> caseFactory =
        (name, request) ->
            new BenchmarkCase(
                GROUP, name, id, 0, new CallCountProbe(request, pattern, clientCount));
    var node = new NodeScript("callPattern", pattern.toJson(), clientCount);
    return Section.CALLS
        .compare(
            id,
            title,
            caseFactory.apply("Batten", BattenCallPatterns::execute),
            caseFactory.apply("java-dataloader, by level", DataLoaderCallPatterns::executeByLevel),
            caseFactory.apply("java-dataloader, ticker", DataLoaderCallPatterns::executeWithTicker),
            new BenchmarkCase(GROUP, Implementations.NODE_NAME, id, 0, node))
        .withMetric(Metric.CALLS);
  }
}
