package dev.batten.graphql;

import graphql.incremental.DelayedIncrementalPartialResult;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/**
 * The {@code @defer} payloads of an operation. Subscribing starts the deferred fields, so it
 * happens inside the operation's scope, and the end of the stream ends that scope.
 */
final class DeferredResults implements Publisher<DelayedIncrementalPartialResult> {
  private final Publisher<DelayedIncrementalPartialResult> payloads;
  private final FetchScope scope;
  private final @Nullable ResponseTrace trace;
  private final AtomicBoolean subscribed = new AtomicBoolean();

  DeferredResults(
      Publisher<DelayedIncrementalPartialResult> payloads,
      FetchScope scope,
      @Nullable ResponseTrace trace) {
    this.payloads = payloads;
    this.scope = scope;
    this.trace = trace;
  }

  @Override
  public void subscribe(Subscriber<? super DelayedIncrementalPartialResult> subscriber) {
    if (subscribed.getAndSet(true)) {
      // The engine would accept a subscriber after the last payload, and never signal it.
      subscriber.onSubscribe(new NoOpSubscription());
      subscriber.onError(
          new IllegalStateException(
              "Deferred results allow one subscriber, and this is another. Execute the query again."));
      return;
    }
    scope.runInScope(() -> payloads.subscribe(new ForwardingSubscriber(subscriber)));
  }

  private static final class NoOpSubscription implements Subscription {
    @Override
    public void request(long n) {}

    @Override
    public void cancel() {}
  }

  private final class ForwardingSubscriber implements Subscriber<DelayedIncrementalPartialResult> {
    private final Subscriber<? super DelayedIncrementalPartialResult> subscriber;

    ForwardingSubscriber(Subscriber<? super DelayedIncrementalPartialResult> subscriber) {
      this.subscriber = subscriber;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscriber.onSubscribe(
          new Subscription() {
            @Override
            public void request(long n) {
              subscription.request(n);
            }

            @Override
            public void cancel() {
              subscription.cancel();
              scope.abort();
            }
          });
    }

    @Override
    public void onNext(DelayedIncrementalPartialResult payload) {
      subscriber.onNext(trace == null ? payload : trace.addTo(payload));
    }

    @Override
    public void onError(Throwable failure) {
      scope.abort();
      subscriber.onError(failure);
    }

    @Override
    public void onComplete() {
      scope.close();
      subscriber.onComplete();
    }
  }
}
