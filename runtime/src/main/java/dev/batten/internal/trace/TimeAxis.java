package dev.batten.internal.trace;

import dev.batten.BatchEvent;
import java.util.List;

/** The interval that a trace shows: from its first queued key to the end of its last call. */
record TimeAxis(long originNanos, long lengthNanos) {

  static TimeAxis of(List<BatchEvent> calls) {
    if (calls.isEmpty()) {
      return new TimeAxis(0, 1);
    }
    // Only differences of System.nanoTime() may be compared.
    TimeAxis provisional = new TimeAxis(calls.getFirst().startNanos(), 1);
    long first = calls.stream().mapToLong(provisional::getQueuedOffset).min().orElseThrow();
    long last = calls.stream().mapToLong(provisional::getEndOffset).max().orElseThrow();
    return new TimeAxis(provisional.originNanos + first, Math.max(1, last - first));
  }

  long getQueuedOffset(BatchEvent call) {
    return getStartOffset(call) - call.queued().toNanos();
  }

  long getStartOffset(BatchEvent call) {
    return call.startNanos() - originNanos;
  }

  long getEndOffset(BatchEvent call) {
    return getStartOffset(call) + call.running().toNanos();
  }

  /** Returns a time since the origin as a fraction of the interval, from 0 to 1. */
  double toFraction(long nanos) {
    return (double) nanos / lengthNanos;
  }
}
