package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.AUTHOR;
import static dev.batten.graphql.BlogFixture.getData;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import graphql.ExecutionInput;
import graphql.ExecutionResult;
import graphql.GraphQL;
import graphql.incremental.DeferPayload;
import graphql.incremental.DelayedIncrementalPartialResult;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeferTest {
  private static final String QUERY = "{ posts { id ... @defer { " + AUTHOR + " } } }";

  private final BlogFixture blog = new BlogFixture();

  static List<Object> collectPayloads(
      RecordingSubscriber<DelayedIncrementalPartialResult> subscriber) throws Exception {
    return subscriber.awaitAll().stream()
        .flatMap(result -> result.getIncremental().stream())
        .map(payload -> ((DeferPayload) payload).<Object>getData())
        .toList();
  }

  private ExecutionResult execute(String query) {
    return blog.buildGraphQl().execute(BlogFixture.newDeferInput(query));
  }

  @ParameterizedTest(name = "by key: {0}")
  @ValueSource(booleans = {false, true})
  void defer_afterFirstResponse_batches(boolean byKey) throws Exception {
    if (byKey) {
      blog.withLoaderFetchers();
    }
    ExecutionResult first = execute(QUERY);
    assertThat((List<?>) getData(first).get("posts")).hasSize(100);
    assertThat(blog.calls).isEmpty();

    assertThat(collectPayloads(RecordingSubscriber.subscribeToDeferred(first)))
        .containsExactlyInAnyOrderElementsOf(BlogFixture.getExpectedAuthors());
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void defer_earlyExecution_batches() throws Exception {
    ExecutionInput input = BlogFixture.newDeferInput(QUERY);
    GraphQL.unusualConfiguration(input.getGraphQLContext())
        .incrementalSupport()
        .enableEarlyIncrementalFieldExecution(true);

    var subscriber = RecordingSubscriber.subscribeToDeferred(blog.buildGraphQl().execute(input));

    assertThat(collectPayloads(subscriber))
        .containsExactlyInAnyOrderElementsOf(BlogFixture.getExpectedAuthors());
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void defer_nested_batches() throws Exception {
    var first = execute("{ posts { ... @defer { author { id ... @defer { company { id } } } } } }");

    assertThat(collectPayloads(RecordingSubscriber.subscribeToDeferred(first))).hasSize(200);
    assertThat(blog.calls).containsExactly("users 100", "companies 100");
  }

  @Test
  void defer_keyAlreadyLoaded_usesOperationCache() throws Exception {
    var first = execute("{ post { author { id } ... @defer { again: author { name } } } }");

    assertThat(collectPayloads(RecordingSubscriber.subscribeToDeferred(first)))
        .containsExactly(Map.of("again", Map.of("name", "user 0")));
    assertThat(blog.calls).containsExactly("users 1");
  }

  @Test
  void subscribe_secondSubscriber_isRejected() throws Exception {
    ExecutionResult first = execute(QUERY);
    var subscriber = RecordingSubscriber.subscribeToDeferred(first);

    assertThatThrownBy(RecordingSubscriber.subscribeToDeferred(first)::awaitAll)
        .hasMessageContaining("one subscriber");
    assertThat(collectPayloads(subscriber)).hasSize(100);
  }

  @Test
  void subscribe_afterLastPayload_isRejected() throws Exception {
    ExecutionResult first = execute(QUERY);
    assertThat(collectPayloads(RecordingSubscriber.subscribeToDeferred(first))).hasSize(100);

    assertThatThrownBy(RecordingSubscriber.subscribeToDeferred(first)::awaitAll)
        .hasMessageContaining("one subscriber");
  }
}
