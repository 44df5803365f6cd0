package dev.batten.graphql;

import dev.batten.BatchEvent;
import dev.batten.BatchListener;
import graphql.ExecutionResult;
import graphql.incremental.DelayedIncrementalPartialResult;
import graphql.incremental.DelayedIncrementalPartialResultImpl;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Reports each batch call once, in the first response after its end. Clients read this, so it has
 * no keys, exception messages or source lines.
 */
final class ResponseTrace implements BatchListener {
  private final long startNanos = System.nanoTime();
  private final Queue<BatchEvent> unreported = new ConcurrentLinkedQueue<>();

  @Override
  public void onCallEnd(BatchEvent call) {
    unreported.add(call);
  }

  ExecutionResult addTo(ExecutionResult result) {
    return result.transform(builder -> builder.extensions(addReport(result.getExtensions())));
  }

  DelayedIncrementalPartialResult addTo(DelayedIncrementalPartialResult payload) {
    return DelayedIncrementalPartialResultImpl.newIncrementalExecutionResult()
        .hasNext(payload.hasNext())
        .incrementalItems(Objects.requireNonNullElse(payload.getIncremental(), List.of()))
        .extensions(addReport(payload.getExtensions()))
        .build();
  }

  private Map<Object, Object> addReport(@Nullable Map<Object, Object> extensions) {
    List<BatchEvent> calls = new ArrayList<>();
    for (BatchEvent call = unreported.poll(); call != null; call = unreported.poll()) {
      calls.add(call);
    }
    calls.sort(Comparator.comparingLong(call -> call.startNanos() - startNanos));

    Map<String, Object> report = new LinkedHashMap<>();
    report.put("calls", calls.size());
    report.put("batches", calls.stream().map(this::describeCall).toList());
    Map<Object, Object> extended =
        extensions == null ? new LinkedHashMap<>() : new LinkedHashMap<>(extensions);
    extended.put("batten", report);
    return extended;
  }

  private Map<String, Object> describeCall(BatchEvent call) {
    Map<String, Object> batch = new LinkedHashMap<>();
    batch.put("loader", call.loader());
    batch.put("size", call.size());
    batch.put("reason", call.reason().name());
    batch.put("startMillis", toMillis(Duration.ofNanos(call.startNanos() - startNanos)));
    batch.put("queuedMillis", toMillis(call.queued()));
    batch.put("runningMillis", toMillis(call.running()));
    batch.put("failed", call.failure() != null);
    return batch;
  }

  private static double toMillis(Duration duration) {
    return Math.round(duration.toNanos() / 1e3) / 1e3;
  }
}
