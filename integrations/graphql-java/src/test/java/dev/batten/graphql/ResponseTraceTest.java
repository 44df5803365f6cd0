package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.THREE_LEVELS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.batten.Loader;
import dev.batten.Trace;
import graphql.GraphQL;
import graphql.execution.DataFetcherResult;
import java.util.List;
import java.util.Map;
import java.util.concurrent.SubmissionPublisher;
import org.junit.jupiter.api.Test;

class ResponseTraceTest {
  private final BlogFixture blog =
      new BlogFixture().withInstrumentation(BlogFixture.newBuilder().trace(true).build());

  @SuppressWarnings("unchecked")
  private static List<Map<String, Object>> getBatches(Map<Object, Object> extensions) {
    var report = (Map<String, Object>) extensions.get("batten");
    var batches = (List<Map<String, Object>>) report.get("batches");
    assertThat(report).containsEntry("calls", batches.size());
    return batches;
  }

  @Test
  void trace_byDefault_isAbsent() {
    assertThat(new BlogFixture().execute(THREE_LEVELS).getExtensions()).isNull();
  }

  @Test
  void trace_secondExecution_listsOwnCallsInOrder() {
    GraphQL graphQl = blog.buildGraphQl();
    graphQl.execute(THREE_LEVELS);

    assertThat(getBatches(graphQl.execute(THREE_LEVELS).getExtensions()))
        .extracting("loader", "size", "reason", "failed")
        .containsExactly(
            tuple("users", 100, "CHECKPOINT", false),
            tuple("companies", 100, "CHECKPOINT", false),
            tuple("countries", 100, "CHECKPOINT", false));
  }

  @Test
  void trace_failedCall_omitsKeysAndMessage() {
    Loader<String, String> failingLoader =
        Loader.of(keys -> {
          throw new IllegalStateException("failed on " + keys);
        });
    blog.withFetcher("Post.note", _ -> failingLoader.load("secret"));

    var batch = getBatches(blog.execute("{ post { note } }").getExtensions()).getFirst();

    assertThat(batch)
        .containsOnlyKeys(
            "loader", "size", "reason", "startMillis", "queuedMillis", "runningMillis", "failed")
        .containsEntry("failed", true);
    assertThat(batch.toString()).doesNotContain("secret");
  }

  @Test
  void trace_otherExtensions_areKept() {
    blog.withFetcher(
        "Query.a", _ -> DataFetcherResult.newResult().extensions(Map.of("cost", 1)).build());

    assertThat(blog.execute("{ a { id } }").getExtensions()).containsOnlyKeys("cost", "batten");
  }

  @Test
  void trace_subscriptionEvent_listsNewCalls() throws Exception {
    try (var source = new SubmissionPublisher<Object>()) {
      blog.withFetcher("Subscription.published", _ -> source);
      var events =
          RecordingSubscriber.subscribeToEvents(
              blog.execute("subscription { published { author { id } } }"));

      for (int size = 1; size <= 3; size++) {
        source.submit(BlogFixture.createPosts(size));
        assertThat(getBatches(events.takeNext().getExtensions()))
            .extracting("size")
            .containsExactly(size);
      }
    }
  }

  @Test
  void trace_deferredPayload_listsItsCalls() throws Exception {
    var input =
        BlogFixture.newDeferInput(
            "{ post { author { id } ... @defer { editor { company { id } } } } }");
    var first = blog.buildGraphQl().execute(input);

    assertThat(getBatches(first.getExtensions())).extracting("loader").containsExactly("users");
    assertThat(
            getBatches(RecordingSubscriber.subscribeToDeferred(first).takeNext().getExtensions()))
        .extracting("loader")
        .containsExactly("users", "companies");
  }

  @Test
  void record_aroundExecution_seesCalls() {
    assertThat(Trace.record(() -> new BlogFixture().execute(THREE_LEVELS)).calls()).isEqualTo(3);
  }
}
