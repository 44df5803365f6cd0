package dev.batten.internal.trace;

import dev.batten.BatchEvent;
import dev.batten.FlushReason;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the lines that make one-key calls one after another. Not thread-safe. */
public final class SingleKeyCallDetector {
  static final int MIN_LENGTH = 3;
  static final int MAX_LINES = 1_000;

  /** The line that loaded from a loader. The site is null if the calls came with none. */
  public record Line(String loader, @Nullable StackTraceElement site) {
    Line(BatchEvent call) {
      this(call.loader(), call.site());
    }
  }

  /** A line's longest run, and the last call of that run. */
  public record Run(Line line, long length, FlushReason reason, @Nullable String directCause) {}

  private static final class Sequence {
    private long length;
    private long lastStartNanos;
    private long longestLength;
    private FlushReason longestReason = FlushReason.CHECKPOINT;
    private @Nullable String longestDirectCause;
  }

  private final Map<Line, Sequence> sequences = new LinkedHashMap<>();
  private boolean trackedAllLines = true;

  void add(BatchEvent call) {
    Line line = new Line(call);
    Sequence sequence = sequences.get(line);
    if (call.size() > 1) {
      if (sequence != null) {
        sequence.length = 0;
      }
      return;
    }
    if (sequence == null) {
      if (sequences.size() == MAX_LINES) {
        trackedAllLines = false;
        return;
      }
      sequence = new Sequence();
      sequences.put(line, sequence);
    }
    if (sequence.length > 0 && wasQueuedWithPrevious(call, sequence)) {
      return;
    }
    sequence.lastStartNanos = call.startNanos();
    if (++sequence.length > sequence.longestLength) {
      sequence.longestLength = sequence.length;
      sequence.longestReason = call.reason();
      sequence.longestDirectCause = call.directCause();
    }
  }

  /**
   * A key that was already queued when the previous call began was separated from it by a limit or
   * by identity, not by the way the code loads. A direct call has no queue to share.
   */
  private static boolean wasQueuedWithPrevious(BatchEvent call, Sequence sequence) {
    return call.reason() != FlushReason.DIRECT
        && call.startNanos() - call.queued().toNanos() - sequence.lastStartNanos < 0;
  }

  /** Returns the runs, longest first. */
  List<Run> getRuns() {
    return sequences.entrySet().stream()
        .map(line ->
            new Run(
                line.getKey(),
                line.getValue().longestLength,
                line.getValue().longestReason,
                line.getValue().longestDirectCause))
        .filter(run -> run.length() >= MIN_LENGTH)
        .sorted(Comparator.comparingLong(Run::length).reversed())
        .toList();
  }

  boolean trackedAllLines() {
    return trackedAllLines;
  }
}
