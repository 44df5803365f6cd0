package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.THREE_LEVELS;
import static dev.batten.graphql.BlogFixture.getData;
import static dev.batten.graphql.BlogFixture.getId;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.graphql.BlogFixture.Row;
import graphql.schema.PropertyDataFetcher;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.FlowAdapters;

class ExternalFutureTest {
  private final BlogFixture blog = new BlogFixture();

  @ParameterizedTest(name = "as a property: {0}")
  @ValueSource(booleans = {false, true})
  void execute_parentCompletedByAnotherThread_batches(boolean property) {
    var posts = new CompletableFuture<Object>();
    blog.withFetcher(
        "Query.posts", property ? PropertyDataFetcher.fetching(_ -> posts) : _ -> posts);

    var result = blog.buildGraphQl().executeAsync(in -> in.query(THREE_LEVELS).root("root"));
    BlogFixture.waitUntil(() -> posts.getNumberOfDependents() > 0);
    posts.complete(BlogFixture.createPosts(100));

    blog.assertThreeCalls(result.join());
  }

  @Test
  void execute_parentAlreadyComplete_batches() {
    blog.withFetcher(
        "Query.posts", _ -> CompletableFuture.completedStage(BlogFixture.createPosts(100)));

    blog.assertThreeCalls(blog.execute(THREE_LEVELS));
  }

  @ParameterizedTest(name = "newForkingFetcher fetchers: {0}")
  @ValueSource(booleans = {true, false})
  void execute_parentsCompleteWithinGrace_batches(boolean fork) {
    var authors = Stream.generate(CompletableFuture<Row>::new).limit(100).toList();
    blog.withLoaderFetchers().withFetcher("Post.author", env -> authors.get(getId(env)));
    blog.withInstrumentation(BlogFixture.newBuilder().forkFetchers(fork).build());

    var result = blog.buildGraphQl().executeAsync(BlogFixture.newInput(THREE_LEVELS));
    BlogFixture.waitUntil(() -> authors.getLast().getNumberOfDependents() > 0);
    for (int id = 0; id < 100; id++) {
      authors.get(id).complete(new Row(id, "user " + id));
      LockSupport.parkNanos(200_000); // A gap in which the scope has nothing to run.
    }

    assertThat(getData(result.join())).containsEntry("posts", BlogFixture.getExpectedAuthors());
    assertThat(blog.calls).containsExactly("companies 100", "countries 100");
  }

  @ParameterizedTest(name = "newForkingFetcher fetchers: {0}")
  @ValueSource(booleans = {true, false})
  void execute_slowFuture_doesNotDelaySiblings(boolean fork) {
    var posts = new CompletableFuture<Object>();
    blog.withLoaderFetchers().withFetcher("Query.posts", _ -> posts);
    blog.withInstrumentation(BlogFixture.newBuilderWithGrace().forkFetchers(fork).build());
    var slow = new CompletableFuture<Row>();
    blog.withFetcher("Query.a", _ -> slow);

    var result =
        blog.buildGraphQl()
            .executeAsync(
                BlogFixture.newInput("{ a { id } posts { " + BlogFixture.AUTHOR + " } }"));
    posts.complete(BlogFixture.createPosts(100));
    BlogFixture.waitUntil(() -> blog.calls.contains("countries 100"));
    slow.complete(new Row(1, "late"));

    assertThat(getData(result.join())).containsEntry("a", Map.of("id", 1));
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @ParameterizedTest(name = "as Reactive Streams: {0}")
  @ValueSource(booleans = {false, true})
  void execute_publisher_takesFirstItemAndCancels(boolean reactiveStreams) {
    try (var posts = new SubmissionPublisher<Object>()) {
      blog.withFetcher(
          "Query.posts", _ -> reactiveStreams ? FlowAdapters.toPublisher(posts) : posts);

      var result = blog.buildGraphQl().executeAsync(BlogFixture.newInput(THREE_LEVELS));
      BlogFixture.waitUntil(posts::hasSubscribers);
      posts.submit(BlogFixture.createPosts(100));

      blog.assertThreeCalls(result.join());
      BlogFixture.waitUntil(() -> !posts.hasSubscribers());
    }
  }

  @Test
  void execute_emptyAndFailedPublishers_giveNullAndError() {
    var failure = new IllegalStateException("no row");
    var empty = new SubmissionPublisher<Row>();
    var failed = new SubmissionPublisher<Row>();
    empty.close();
    failed.closeExceptionally(failure);
    blog.withFetcher("Query.a", _ -> empty).withFetcher("Query.b", _ -> failed);

    Map<String, Object> data = blog.execute("{ a { id } b { id } }").getData();

    assertThat(data).containsEntry("a", null).containsEntry("b", null);
    assertThat(blog.handledExceptions).containsExactly(failure);
  }
}
