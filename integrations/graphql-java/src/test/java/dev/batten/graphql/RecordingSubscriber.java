package dev.batten.graphql;

import static org.assertj.core.api.Assertions.assertThat;

import graphql.ExecutionResult;
import graphql.incremental.DelayedIncrementalPartialResult;
import graphql.incremental.IncrementalExecutionResult;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** A subscriber that requests and records every item. */
final class RecordingSubscriber<T> implements Subscriber<T> {
  private final BlockingQueue<T> items = new LinkedBlockingQueue<>();
  private final CompletableFuture<Subscription> subscription = new CompletableFuture<>();
  private final CompletableFuture<Void> end = new CompletableFuture<>();

  static RecordingSubscriber<ExecutionResult> subscribeToEvents(ExecutionResult result) {
    assertThat(result.getErrors()).isEmpty();
    Publisher<ExecutionResult> events = result.getData();
    return from(events);
  }

  static RecordingSubscriber<DelayedIncrementalPartialResult> subscribeToDeferred(
      ExecutionResult result) {
    return from(((IncrementalExecutionResult) result).getIncrementalItemPublisher());
  }

  private static <T> RecordingSubscriber<T> from(Publisher<T> publisher) {
    var subscriber = new RecordingSubscriber<T>();
    publisher.subscribe(subscriber);
    return subscriber;
  }

  T takeNext() throws InterruptedException {
    return items.take();
  }

  List<T> awaitAll() throws InterruptedException, ExecutionException {
    end.get();
    return List.copyOf(items);
  }

  void cancel() {
    subscription.join().cancel();
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    this.subscription.complete(subscription);
    subscription.request(Long.MAX_VALUE);
  }

  @Override
  public void onNext(T item) {
    items.add(item);
  }

  @Override
  public void onError(Throwable failure) {
    end.completeExceptionally(failure);
  }

  @Override
  public void onComplete() {
    end.complete(null);
  }
}
