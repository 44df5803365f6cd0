package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.getId;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import graphql.ExecutionInput;
import graphql.ExecutionResult;
import graphql.GraphQLError;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class CancellationTest {
  private final BlogFixture blog = new BlogFixture();
  private final BlockedThreads blockedThreads = new BlockedThreads();
  private final Loader<Integer, String> blockedLoader =
      Loader.builder().interruptCalls().build(_ -> Map.of(0, blockedThreads.block()));

  private void assertCancellingReleases(int threadCount) {
    assertCancellingReleases(() -> blockedThreads.awaitThreads(threadCount));
  }

  private void assertCancellingReleases(Runnable awaitStart) {
    ExecutionInput input = BlogFixture.newInput("{ posts { note } }");
    var result = blog.buildGraphQl().executeAsync(input);
    var interruptedInContinuation = result.thenApply(_ -> Thread.currentThread().isInterrupted());
    awaitStart.run();

    input.cancel();

    blockedThreads.awaitRelease();
    assertThat(interruptedInContinuation.join()).isFalse();
    assertThat(result.join().getErrors())
        .extracting(GraphQLError::getMessage)
        .contains("Execution has been asked to be cancelled");
  }

  @Test
  void cancel_blockedFetchers_releasesThem() {
    blog.withFetcher("Post.note", _ -> blockedThreads.block());

    assertCancellingReleases(100);
  }

  @Test
  void cancel_parkedFetchers_releasesThemAndInterruptibleCall() {
    blog.withFetcher(
        "Post.note",
        env -> {
          blockedThreads.addCurrentThread();
          return blockedLoader.load(getId(env));
        });

    assertCancellingReleases(101);
  }

  @Test
  void cancel_loaderFetchers_releasesInterruptibleCall() {
    blog.withFetcher("Post.note", LoaderFetcher.of(blockedLoader, BlogFixture::getId));

    assertCancellingReleases(1);
  }

  @Test
  void cancel_incompleteExternalFuture_completesExecution() {
    var never = new CompletableFuture<String>();
    var fetchCount = new AtomicInteger();
    blog.withFetcher(
        "Post.note",
        _ -> {
          fetchCount.incrementAndGet();
          return never;
        });

    assertCancellingReleases(() -> BlogFixture.waitUntil(() -> fetchCount.get() == 100));
    assertThat(never).isNotDone();
  }

  @Test
  void cancel_subscriptionEvent_releasesThreads() {
    try (var source = new SubmissionPublisher<Object>()) {
      blog.withFetcher("Subscription.published", _ -> source)
          .withFetcher("Post.note", _ -> blockedThreads.block());
      ExecutionInput input = BlogFixture.newInput("subscription { published { note } }");
      RecordingSubscriber.subscribeToEvents(blog.buildGraphQl().execute(input));
      source.submit(BlogFixture.createPosts(10));
      blockedThreads.awaitThreads(10);

      input.cancel();

      blockedThreads.awaitRelease();
    }
  }

  @Test
  void cancel_deferredFields_releasesThreads() {
    blog.withFetcher("Post.note", _ -> blockedThreads.block());
    ExecutionInput input = BlogFixture.newDeferInput("{ posts { ... @defer { note } } }");
    RecordingSubscriber.subscribeToDeferred(blog.buildGraphQl().execute(input));
    blockedThreads.awaitThreads(100);

    input.cancel();

    blockedThreads.awaitRelease();
  }

  @Test
  void unsubscribe_deferredFields_releasesThreads() {
    blog.withFetcher("Post.note", _ -> blockedThreads.block());
    var subscriber =
        RecordingSubscriber.subscribeToDeferred(
            blog.buildGraphQl()
                .execute(BlogFixture.newDeferInput("{ posts { ... @defer { note } } }")));
    blockedThreads.awaitThreads(100);

    subscriber.cancel();

    blockedThreads.awaitRelease();
  }

  @Test
  void cancel_oneExecution_doesNotAffectAnother() {
    var posts = new CompletableFuture<Object>();
    blog.withFetcher("Query.a", _ -> blockedThreads.block()).withFetcher("Query.posts", _ -> posts);
    var graphQl = blog.buildGraphQl();
    ExecutionInput cancelled = BlogFixture.newInput("{ a { id } }");
    var unaffected = graphQl.executeAsync(BlogFixture.newInput(BlogFixture.THREE_LEVELS));
    var result = graphQl.executeAsync(cancelled);

    cancelled.cancel();
    result.join();
    posts.complete(BlogFixture.createPosts(100));

    blog.assertThreeCalls(unaffected.join());
  }

  @Test
  void timeout_fieldStillLoading_failsField() {
    blog.withInstrumentation(
        BlogFixture.newBuilder()
            .options(BlogFixture.NO_TIMERS.timeout(Duration.ofMillis(100)))
            .build());
    blog.withFetcher("Query.a", _ -> blockedLoader.load(1));

    ExecutionResult result = blog.execute("{ a { id } }");

    assertThat(result.getErrors()).hasSize(1);
    assertThat(blog.handledExceptions).singleElement().isInstanceOf(BatchTimeoutException.class);
    blockedThreads.awaitRelease();
  }

  @Test
  void cancel_startedCall_finishesWithoutInterrupt() {
    var release = new CountDownLatch(1);
    var callOutcome = new CompletableFuture<String>();
    Loader<Integer, String> slow =
        Loader.of(_ -> {
          blockedThreads.addCurrentThread();
          release.await();
          callOutcome.complete("finished");
          return Map.of();
        });
    blog.withFetcher("Post.note", env -> slow.load(getId(env)));
    ExecutionInput input = BlogFixture.newInput("{ posts { note } }");
    var result = blog.buildGraphQl().executeAsync(input);
    blockedThreads.awaitThreads(1);

    input.cancel();

    assertThat(result.join().getErrors()).isNotEmpty();
    release.countDown();
    blockedThreads.awaitRelease();
    assertThat(callOutcome).isCompletedWithValue("finished");
  }

  @Test
  void timeout_externalFutureNeverCompletes_failsField() {
    blog.withInstrumentation(
        BlogFixture.newBuilder()
            .options(BlogFixture.NO_TIMERS.timeout(Duration.ofMillis(100)))
            .build());
    blog.withFetcher("Query.a", _ -> new CompletableFuture<>());

    assertThat(blog.execute("{ a { id } }").getErrors()).hasSize(1);
    assertThat(blog.handledExceptions).singleElement().isInstanceOf(CancellationException.class);
  }
}
