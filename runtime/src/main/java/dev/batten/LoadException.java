package dev.batten;

/** Wraps a checked exception from a batch function or a forked task. */
public final class LoadException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /**
   * Creates an exception.
   *
   * @param description what failed
   * @param cause the checked exception, whose message is left out since it may contain a key
   */
  public LoadException(String description, Throwable cause) {
    super(description + " failed with " + cause.getClass().getName(), cause);
  }
}
