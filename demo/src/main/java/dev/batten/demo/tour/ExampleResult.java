package dev.batten.demo.tour;

import static java.util.stream.Collectors.joining;

import dev.batten.BatchEvent;
import java.util.List;
import java.util.Locale;

/** What a program returned, and the batch calls that it caused. */
record ExampleResult(String result, List<BatchEvent> batches) {

  /** Returns, for example, "users(3) at checkpoint, slow(1) at grace and interrupted". */
  String describeCalls() {
    return batches.isEmpty()
        ? "no call"
        : batches.stream().map(ExampleResult::describeCall).collect(joining(", "));
  }

  private static String describeCall(BatchEvent batch) {
    return "%s(%d) at %s%s"
        .formatted(
            batch.loader(),
            batch.size(),
            batch.reason().name().toLowerCase(Locale.ROOT),
            batch.failure() instanceof InterruptedException ? " and interrupted" : "");
  }
}
