package dev.batten.graphql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class ExternalCompletionTrackerTest {
  @Test
  void handleEvent_lastPendingFuture_doesNotWaitForThoseThatItsHandlerAdds() {
    var taskEnded = new CompletableFuture<Boolean>();
    var tracker =
        new ExternalCompletionTracker(task ->
            Thread.startVirtualThread(() -> {
              task.run();
              taskEnded.complete(true);
            }));
    var handled = new AtomicBoolean();
    tracker.addPending();

    tracker.handleEvent(
        () -> {
          tracker.addPending();
          handled.set(true);
        },
        true);

    assertThat(taskEnded.join()).isTrue();
    assertThat(handled).isTrue();
  }
}
