package dev.batten.stress;

import java.time.Duration;
import java.util.List;

/** A node of a random program: a function from an integer to an integer, which may throw. */
sealed interface Step {

  /** The loader method that reads keys. */
  enum Access {
    LOAD,
    FIND,
    LOAD_ALL,
    FIND_ALL,
    DEFER,
    DEFER_ALL
  }

  /** The API that runs steps concurrently. The last two need a flush by the timer. */
  enum Spawn {
    MAP,
    FORK,
    STRUCTURED,
    THREAD_FACTORY
  }

  /** Reads consecutive keys, starting from the input. */
  record Read(Table table, Access access, int keyCount) implements Step {}

  /** Submits the input to a batcher. */
  record Write(boolean shared) implements Step {}

  /** Executes a JDBC query, and runs the nested steps while its result set is open. */
  record Query(List<Step> nestedSteps) implements Step {}

  /** Invalidates the input's key, then reads it. */
  record Refresh(Table table) implements Step {}

  /** Passes the first step's result to the second. */
  record Chain(Step first, Step second) implements Step {}

  /** Runs the branches concurrently, on consecutive inputs. */
  record Parallel(Spawn spawn, List<Step> branches) implements Step {}

  /** Runs the body in a new scope. */
  record Nested(Step body) implements Step {}

  /** Runs the body as another tenant. */
  record AsTenant(int tenant, Step body) implements Step {}

  /** Sleeps, then runs the body. */
  record Sleep(Duration duration, Step body) implements Step {}

  /** Throws an {@link InjectedError} or an {@link InjectedException}. */
  record Fail(boolean error) implements Step {}

  /** Runs the body, and returns the input if that fails. */
  record Recover(Step body) implements Step {}

  /** Interrupts the body after a delay, checks its outcome if it has one, and returns the input. */
  record Interrupt(Duration delay, Step body) implements Step {}

  /** As {@link Interrupt}, but the body runs in a new scope with a timeout. */
  record Timeout(Duration timeout, Step body) implements Step {}
}
