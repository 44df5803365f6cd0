package dev.batten.internal.trace;

import static dev.batten.internal.trace.TraceFormat.formatCount;
import static dev.batten.internal.trace.TraceFormat.formatNumber;

import dev.batten.BatchEvent;
import dev.batten.internal.util.Strings;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Finds the batching problems in a recording, and words each with its remedy. */
public final class TraceWarnings {
  private static final int MAX_LISTED_THREADS = 3;

  private TraceWarnings() {}

  public static List<String> find(TraceBuffer.Snapshot snapshot, TraceBuffer.Snapshot statements) {
    List<String> warnings = new ArrayList<>();
    statements.runs().forEach(run -> warnings.add(describeRepeatedStatement(run)));
    snapshot.runs().forEach(run -> warnings.add(describeRun(run)));
    for (TraceBuffer.Totals totals : snapshot.loaders()) {
      if (totals.scopeless() > 0) {
        warnings.add(describeScopelessLoads(totals));
      }
      if (totals.windowFlushes() > 0) {
        warnings.add(describeWindowFlushes(totals, snapshot.batches()));
      }
    }
    return warnings.stream().map(Strings::escapeControlCharacters).toList();
  }

  private static String describeRepeatedStatement(SingleKeyCallDetector.Run run) {
    StackTraceElement site = run.line().site();
    return "%s: sent %s times in a row%s. %s"
        .formatted(
            run.line().loader(),
            formatNumber(run.length()),
            site == null ? "" : " from " + TraceFormat.formatSite(site),
            run.directCause() != null
                ? run.directCause()
                : "Replace the loop with BatchScope.map, so that the executions can be merged.");
  }

  private static String describeRun(SingleKeyCallDetector.Run run) {
    StackTraceElement site = run.line().site();
    String remedy =
        run.directCause() != null
            ? run.directCause()
            : switch (run.reason()) {
              case CHECKPOINT, LINGER, DIRECT, FULL ->
                  "Replace the loop or stream with BatchScope.map, or ask for the keys together with"
                      + " loadAll or defer.";
              case GRACE ->
                  "The other tasks were blocked outside Batten each time. Defer the keys before they"
                      + " block, or lengthen the scope's grace.";
              case WINDOW ->
                  "The window expired each time. Ask for the keys together with loadAll or defer.";
              case MANUAL ->
                  "Each key was flushed manually. Flush once, after all of them are queued.";
            };
    return "%s: %s one-key calls in a row%s. %s"
        .formatted(
            run.line().loader(),
            formatNumber(run.length()),
            site == null ? "" : " from " + TraceFormat.formatSite(site),
            remedy);
  }

  private static String describeScopelessLoads(TraceBuffer.Totals totals) {
    return "%s: %s outside any scope. Wrap the work in BatchScope.run, and start its threads with"
            .formatted(totals.loader(), formatCount(totals.scopeless(), "load"))
        + " BatchScope.map, fork or threadFactory.";
  }

  private static String describeWindowFlushes(TraceBuffer.Totals totals, List<BatchEvent> batches) {
    List<String> threads =
        batches.stream()
            .filter(call -> call.loader().equals(totals.loader()))
            .map(BatchEvent::heldBy)
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    int named = Math.min(threads.size(), MAX_LISTED_THREADS);
    return "%s: the window forced %s%s%s. Load before long computations, or move them out of the"
            .formatted(
                totals.loader(),
                formatCount(totals.windowFlushes(), "call"),
                named == 0 ? "" : ", held by " + String.join(", ", threads.subList(0, named)),
                threads.size() > named
                    ? " and " + formatNumber(threads.size() - named) + " more"
                    : "")
        + " scope.";
  }
}
