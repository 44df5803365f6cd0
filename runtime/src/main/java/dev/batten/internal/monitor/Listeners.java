package dev.batten.internal.monitor;

import dev.batten.BatchListener;
import dev.batten.internal.util.Exceptions;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Operations on immutable lists of listeners. */
public final class Listeners {
  private Listeners() {}

  /** Returns the listeners of both lists, each once. */
  public static List<BatchListener> union(List<BatchListener> first, List<BatchListener> second) {
    if (first.isEmpty()) {
      return second;
    }
    return first.containsAll(second)
        ? first
        : Stream.concat(first.stream(), second.stream()).distinct().toList();
  }

  /** Applies the event to each listener, and logs what any of them throws. */
  public static void notifyAll(List<BatchListener> listeners, Consumer<BatchListener> event) {
    for (BatchListener listener : listeners) {
      Exceptions.runAndLog("A BatchListener", () -> event.accept(listener));
    }
  }
}
