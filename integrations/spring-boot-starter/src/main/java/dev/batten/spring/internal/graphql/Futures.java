package dev.batten.spring.internal.graphql;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Operations on the futures of fields. */
final class Futures {

  private Futures() {}

  /**
   * Completes the target with the source's outcome. The action runs after the target's dependents.
   */
  static void forward(
      CompletionStage<?> source, CompletableFuture<@Nullable Object> target, Runnable action) {
    var _ =
        source.whenComplete((value, failure) -> {
          if (failure == null) {
            target.complete(value);
          } else {
            target.completeExceptionally(failure);
          }
          action.run();
        });
  }
}
