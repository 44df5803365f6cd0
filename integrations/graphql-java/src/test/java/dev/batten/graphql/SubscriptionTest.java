package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.AUTHOR;
import static dev.batten.graphql.BlogFixture.getData;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.SubmissionPublisher;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SubscriptionTest {
  @AutoClose private final SubmissionPublisher<Object> source = new SubmissionPublisher<>();
  private final BlogFixture blog =
      new BlogFixture()
          .withFetcher("Subscription.published", _ -> source)
          .withFetcher("Subscription.shape", _ -> source);

  @ParameterizedTest(name = "by key: {0}")
  @ValueSource(booleans = {false, true})
  void subscribe_eachEvent_makesThreeCalls(boolean byKey) throws Exception {
    var events =
        RecordingSubscriber.subscribeToEvents(
            (byKey ? blog.withLoaderFetchers() : blog)
                .execute("subscription { published {" + AUTHOR + "} }"));

    for (int event = 0; event < 5; event++) {
      blog.calls.clear();
      source.submit(BlogFixture.createPosts(100));
      blog.assertThreeCalls(events.takeNext());
    }
    source.close();
    assertThat(events.awaitAll()).isEmpty();
  }

  @Test
  void subscribe_overlappingEvents_haveSeparateCaches() throws Exception {
    var read = new CountDownLatch(1);
    var finish = new CountDownLatch(1);
    blog.withFetcher(
        "Post.note",
        _ -> {
          String name = blog.users.load(1).name();
          if (name.equals("user 1")) {
            read.countDown();
            finish.await();
          }
          return name + ", then " + blog.users.load(1).name();
        });
    var events =
        RecordingSubscriber.subscribeToEvents(blog.execute("subscription { published { note } }"));

    source.submit(BlogFixture.createPosts(1));
    read.await();
    blog.renamedUsers.put(1, "new");
    source.submit(BlogFixture.createPosts(1));

    assertThat(getData(events.takeNext())).hasToString("{published=[{note=new, then new}]}");
    finish.countDown();
    assertThat(getData(events.takeNext())).hasToString("{published=[{note=user 1, then user 1}]}");
  }

  @Test
  void subscribe_rootFetcherLoads_succeeds() throws Exception {
    blog.withFetcher(
        "Subscription.published", _ -> blog.users.find(1).map(_ -> source).orElseThrow());
    var events =
        RecordingSubscriber.subscribeToEvents(blog.execute("subscription { published { id } }"));

    source.submit(BlogFixture.createPosts(1));

    assertThat(getData(events.takeNext())).hasToString("{published=[{id=0}]}");
    assertThat(blog.calls).containsExactly("users 1");
  }

  @Test
  void timeout_expiresInEvent_keepsSubscription() throws Exception {
    var options = BlogFixture.NO_TIMERS.timeout(Duration.ofSeconds(2));
    var blockedThreads = new BlockedThreads();
    blog.withInstrumentation(BlogFixture.newBuilder().options(options).build());
    blog.withFetcher(
        "Post.note",
        env -> BlogFixture.getId(env) == 0 ? blockedThreads.block() : blog.users.load(1).name());
    var events =
        RecordingSubscriber.subscribeToEvents(blog.execute("subscription { published { note } }"));

    source.submit(List.of(new BlogFixture.Post(0)));
    assertThat(events.takeNext().getErrors()).hasSize(1);
    source.submit(List.of(new BlogFixture.Post(1)));
    assertThat(getData(events.takeNext())).hasToString("{published=[{note=user 1}]}");
  }

  @Test
  void subscribe_streamFails_releasesEventThreads() {
    var blockedThreads = new BlockedThreads();
    blog.withFetcher("Post.note", _ -> blockedThreads.block());
    var events =
        RecordingSubscriber.subscribeToEvents(blog.execute("subscription { published { note } }"));
    source.submit(BlogFixture.createPosts(10));
    blockedThreads.awaitThreads(10);

    source.closeExceptionally(new IllegalStateException("broker lost"));

    assertThatThrownBy(events::awaitAll).hasRootCauseMessage("broker lost");
    blockedThreads.awaitRelease();
  }

  @Test
  void subscribe_traversalThrows_endsStream() {
    var events =
        RecordingSubscriber.subscribeToEvents(
            blog.execute("subscription { shape { __typename } }"));

    source.submit(List.of());

    assertThatThrownBy(events::awaitAll).hasRootCauseMessage("no shapes");
    BlogFixture.waitUntil(() -> !source.hasSubscribers());
  }
}
