package dev.batten.graphql;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A field's future value, which only a thread of the field's scope completes. */
final class FieldFuture extends CompletableFuture<@Nullable Object> {
  /**
   * Completes the future with the thread's interrupt status cleared meanwhile. The thread that
   * completes the last field goes on to write the response, which an interrupt would break.
   */
  void completeField(@Nullable Object value, @Nullable Throwable failure) {
    boolean interrupted = Thread.interrupted();
    if (failure == null) {
      complete(value);
    } else {
      completeExceptionally(failure);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
