package dev.batten.internal.context;

import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A running batch call, linked to the calls that wait for it through nested loads. */
public final class CallChain {
  private static final int MAX_DEPTH = 1000;
  private static final int MAX_DESCRIBED_CALLS = 12;

  private final Object loader;

  /** The deepest of the calls that wait for this one. */
  private final @Nullable CallChain parent;

  private final int depth;

  /** A lower bound on the nesting of each key of this call, which may have several parents. */
  private final int level;

  private final CycleDetector cycleDetector;

  /**
   * Creates the chain of a call of {@code loader}.
   *
   * @param cycleDetector used if the call has no parent
   */
  public CallChain(
      Object loader, @Nullable CallChain parent, int level, CycleDetector cycleDetector) {
    this.loader = loader;
    this.parent = parent;
    this.depth = parent == null ? 0 : parent.depth + 1;
    this.level = level;
    this.cycleDetector = parent == null ? cycleDetector : parent.cycleDetector;
  }

  public int getDepth() {
    return depth;
  }

  public int getLevel() {
    return level;
  }

  public boolean includes(Object otherLoader) {
    for (CallChain call = this; call != null; call = call.parent) {
      if (call.loader == otherLoader) {
        return true;
      }
    }
    return false;
  }

  /**
   * Throws if the nested loads that led to this call can never end, or are nested too deeply.
   *
   * @param keys supplies the call's keys, each qualified by its loader and identity
   */
  public void checkAcyclic(Supplier<List<Object>> keys) {
    if (level >= CycleDetector.FIRST_LEVEL && cycleDetector.record(keys.get(), level)) {
      throw new IllegalStateException(
          "Cyclic nested load: "
              + describe()
              + ". Break the cycle: return ids from one of these functions, and load them"
              + " afterwards.");
    }
    if (depth > MAX_DEPTH) {
      throw new IllegalStateException(
          "Nested loads exceed the maximum depth of "
              + MAX_DEPTH
              + " calls, possibly in a cycle: "
              + describe()
              + ". Follow the chain in a loop outside the batch function.");
    }
  }

  /** Lists the loaders of the innermost calls, callers first. */
  private String describe() {
    var labels = new ArrayDeque<String>();
    for (CallChain call = this;
        call != null && labels.size() < MAX_DESCRIBED_CALLS;
        call = call.parent) {
      labels.addFirst(call.loader.toString());
    }
    return String.join(" -> ", labels);
  }
}
