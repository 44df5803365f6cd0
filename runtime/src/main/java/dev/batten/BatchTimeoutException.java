package dev.batten;

import java.time.Duration;

/** Thrown when a load, a scope or a wait exceeds its timeout. */
public final class BatchTimeoutException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Which timeout expired. */
  public enum Source {
    /** That of {@code Loader.Builder.timeout}. The scope is still usable. */
    LOADER,
    /** That of {@code BatchScope.Options.timeout}. The scope has been cancelled. */
    SCOPE,
    /** That of {@code Pending.get(Duration)}, which may be called again. */
    WAIT
  }

  /** Which timeout expired. */
  private final Source source;

  /**
   * Creates an exception.
   *
   * @param source which timeout expired
   * @param description what did not finish
   * @param timeout the timeout's length
   */
  public BatchTimeoutException(Source source, String description, Duration timeout) {
    super(description + " did not finish within its timeout of " + timeout);
    this.source = source;
  }

  /** {@return which timeout expired} */
  public Source source() {
    return source;
  }
}
