package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.AUTHOR;
import static dev.batten.graphql.BlogFixture.getId;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.Loader;
import dev.batten.MissingKeyException;
import graphql.ExecutionResult;
import graphql.schema.StaticDataFetcher;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FailureTest {
  private final BlogFixture blog = new BlogFixture();

  static Stream<Throwable> failures() {
    return Stream.of(
        new IllegalStateException("unchecked"),
        new IOException("checked"),
        new CancellationException("special to futures"),
        new StackOverflowError("an error"));
  }

  @ParameterizedTest
  @MethodSource("failures")
  void handler_fetcherThrows_getsSameException(Throwable failure) {
    blog.withFetcher(
        "Post.note",
        env -> {
          blog.users.load(getId(env));
          if (failure instanceof Error error) {
            throw error;
          }
          throw (Exception) failure;
        });

    ExecutionResult result = blog.execute("{ post { note } }");

    assertThat(blog.handledExceptions).singleElement().isSameAs(failure);
    assertThat(result.getErrors().getFirst().getPath()).containsExactly("post", "note");
  }

  @ParameterizedTest
  @MethodSource("failures")
  void handler_futureFails_getsSameException(Throwable failure) {
    blog.withFetcher("Post.note", _ -> CompletableFuture.failedFuture(failure));

    blog.execute("{ post { note } }");

    assertThat(blog.handledExceptions).singleElement().isSameAs(failure);
  }

  @Test
  void execute_callFails_failsEachField() {
    var failure = new IllegalStateException("backend down");
    Loader<Integer, String> failingLoader =
        Loader.of(_ -> {
          throw failure;
        });
    blog.withFetcher("Post.note", env -> failingLoader.load(getId(env)));
    blog.withFetcher("Post.editor", LoaderFetcher.of(failingLoader, BlogFixture::getId));

    blog.execute("{ posts { note editor { id } } }");

    assertThat(blog.handledExceptions).hasSize(200).containsOnly(failure);
  }

  @Test
  void execute_missingKey_failsOnlyItsField() {
    blog.withFetcher("Query.a", _ -> blog.users.load(-1))
        .withFetcher("Query.b", _ -> blog.users.load(1));

    Map<String, Object> data = blog.execute("{ a { id } b { id } }").getData();

    assertThat(data).containsEntry("a", null).containsEntry("b", Map.of("id", 1));
    assertThat(blog.handledExceptions).singleElement().isInstanceOf(MissingKeyException.class);
  }

  @Test
  void execute_siblingsFail_batches() {
    blog.withFetcher(
        "Post.note",
        env -> {
          if (getId(env) % 2 == 0) {
            blog.users.load(getId(env));
          }
          throw new IOException("before or after a load");
        });

    ExecutionResult result = blog.execute("{ posts { note " + AUTHOR + " } }");

    assertThat(result.getErrors()).hasSize(100);
    assertThat(result.getData().toString()).contains("country 99");
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void execute_nullsPropagate_batches() {
    blog.withFetcher("Post.title", env -> getId(env) % 2 == 0 ? null : "title");

    ExecutionResult result = blog.execute("{ posts { title " + AUTHOR + " } }");

    var posts = (List<?>) result.<Map<String, Object>>getData().get("posts");
    assertThat(posts).filteredOn(post -> post == null).hasSize(50);
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void execute_traversalThrows_leavesNoFetcherWaiting() {
    var blockedThreads = new BlockedThreads();
    blog.withFetcher("Query.shape", new StaticDataFetcher("its type resolver throws"));
    blog.withFetcher(
        "Query.a",
        _ -> {
          blockedThreads.addCurrentThread();
          return blog.users.load(1);
        });

    assertThatThrownBy(() -> blog.execute("{ a { name } shape { __typename } }"))
        .hasStackTraceContaining("no shapes");

    blockedThreads.awaitThreads(1);
    blockedThreads.awaitRelease();
  }

  @Test
  void execute_invalidQuery_returnsValidationError() {
    assertThat(blog.execute("{ nonsense }").getErrors())
        .singleElement()
        .satisfies(error -> assertThat(error.getMessage()).contains("nonsense"));
  }
}
