package dev.batten.internal.scope;

import dev.batten.LoadException;

/**
 * The result of a {@link Completion} that failed.
 *
 * @param cacheable whether the failure belongs to one key, rather than to a call or a waiter
 */
public record Failure(Throwable cause, boolean cacheable) {
  /** Throws the cause if it is an {@link Error}, and otherwise returns the exception to throw. */
  public RuntimeException toUnchecked(Object source) {
    return switch (cause) {
      case Error error -> throw error;
      case RuntimeException exception -> exception;
      default -> new LoadException(source.toString(), cause);
    };
  }
}
