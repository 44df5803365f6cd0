package dev.batten.stress;

import java.util.Set;

/** The result or failure of a step. */
sealed interface Outcome {

  /** The step returns a value. */
  record Value(int value) implements Outcome {}

  /** The step throws an injected failure with any one of these codes. */
  record Failure(Set<Integer> codes) implements Outcome {}

  /** Returns whether the actual outcome is among those that this expected one describes. */
  default boolean allows(Outcome actual) {
    return (this instanceof Failure(var allowed) && actual instanceof Failure(var thrown))
        ? allowed.containsAll(thrown)
        : equals(actual);
  }
}
