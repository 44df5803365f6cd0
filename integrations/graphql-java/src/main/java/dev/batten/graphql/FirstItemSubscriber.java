package dev.batten.graphql;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/**
 * Converts a publisher to a future of its first item, or of null if it is empty. The engine does
 * the same with a publisher that a fetcher returns, but not with one inside a future.
 */
final class FirstItemSubscriber implements Flow.Subscriber<Object> {
  private final CompletableFuture<@Nullable Object> item = new CompletableFuture<>();

  private FirstItemSubscriber() {}

  static CompletionStage<?> subscribeTo(Flow.Publisher<?> publisher) {
    var first = new FirstItemSubscriber();
    publisher.subscribe(first);
    return first.item;
  }

  @Override
  public void onSubscribe(Flow.Subscription subscription) {
    var _ = item.thenRun(subscription::cancel);
    subscription.request(1);
  }

  @Override
  public void onNext(Object value) {
    item.complete(value);
  }

  @Override
  public void onError(Throwable failure) {
    item.completeExceptionally(failure);
  }

  @Override
  public void onComplete() {
    item.complete(null);
  }
}
