package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.THREE_LEVELS;
import static dev.batten.graphql.BlogFixture.getData;
import static dev.batten.graphql.BlogFixture.getId;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.batten.BatchScope;
import graphql.ExecutionResult;
import graphql.GraphQL;
import graphql.execution.DataFetcherResult;
import graphql.execution.instrumentation.ChainedInstrumentation;
import graphql.execution.instrumentation.Instrumentation;
import graphql.execution.instrumentation.InstrumentationContext;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.parameters.InstrumentationFieldParameters;
import graphql.execution.instrumentation.tracing.TracingInstrumentation;
import graphql.introspection.IntrospectionQuery;
import graphql.schema.PropertyDataFetcher;
import graphql.schema.StaticDataFetcher;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

class QueryTest {
  private final BlogFixture blog = new BlogFixture();

  @RepeatedTest(20)
  void execute_hundredItemsThreeLevels_makesThreeCalls() {
    blog.assertThreeCalls(blog.execute(THREE_LEVELS));
  }

  @Test
  void execute_siblingFields_shareCall() {
    getData(blog.execute("{ posts { author { name } editor { name } } }"));

    assertThat(blog.calls).containsExactly("users 200");
  }

  @Test
  void execute_slowTraversal_rootFieldsShareCall() {
    blog.withFetcher("Query.a", _ -> blog.users.load(1))
        .withFetcher("Query.b", _ -> blog.users.load(2));
    var slowEngine =
        new Instrumentation() {
          @Override
          public InstrumentationContext<Object> beginFieldExecution(
              InstrumentationFieldParameters parameters, InstrumentationState state) {
            LockSupport.parkNanos(Duration.ofMillis(30).toNanos());
            return null;
          }
        };
    blog.withInstrumentation(
        new ChainedInstrumentation(BlogFixture.newBuilder().build(), slowEngine));

    getData(blog.execute("{ a { name } b { name } }"));

    assertThat(blog.calls).containsExactly("users 2");
  }

  @Test
  void execute_parentOutlastedFlush_batches() {
    blog.withInstrumentation(BlogFixture.newBuilderWithGrace().build());
    var flushed = new CountDownLatch(1);
    blog.withFetcher(
        "Query.a",
        _ -> {
          blog.countries.load(1);
          flushed.countDown();
          return null;
        });
    blog.withFetcher(
        "Query.posts",
        _ -> {
          flushed.await();
          return BlogFixture.createPosts(500);
        });

    getData(blog.execute("{ a { id } posts { author { id } } }"));

    assertThat(blog.calls).containsExactly("countries 1", "users 500");
  }

  @Test
  void execute_chainedLoadsInFetcher_makesOneCallPerLink() {
    blog.withFetcher(
        "Post.note",
        env ->
            blog.countries.load(blog.companies.load(blog.users.load(getId(env)).id()).id()).name());

    var posts = (List<?>) getData(blog.execute("{ posts { note } }")).get("posts");

    assertThat(posts.get(7)).isEqualTo(Map.of("note", "country 7"));
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void map_inFetcher_joinsBatch() {
    blog.withFetcher(
        "Post.note",
        env -> BatchScope.map(List.of(0, 1000), n -> blog.users.load(n + getId(env))).toString());

    getData(blog.execute("{ posts { note } }"));

    assertThat(blog.calls).containsExactly("users 200");
  }

  @Test
  void execute_repeatedKey_isCachedPerOperation() {
    blog.withFetcher("Row.company", env -> blog.users.load(getId(env)));
    GraphQL graphQl = blog.buildGraphQl();
    String query = "{ post { author { company { name } } } }";

    assertThat(getData(graphQl.execute(query)).toString()).contains("user 0");
    blog.renamedUsers.put(0, "renamedUsers");
    assertThat(getData(graphQl.execute(query)).toString()).contains("renamedUsers");

    assertThat(blog.calls).containsExactly("users 1", "users 1");
  }

  @Test
  void execute_concurrentOperations_makeThreeCallsEach() {
    GraphQL graphQl = blog.buildGraphQl();

    List<CompletableFuture<ExecutionResult>> results =
        Stream.generate(() -> graphQl.executeAsync(BlogFixture.newInput(THREE_LEVELS)))
            .limit(32)
            .toList();

    assertThat(results)
        .allSatisfy(r ->
            assertThat(getData(r.join())).containsEntry("posts", BlogFixture.getExpectedAuthors()));
    assertThat(blog.calls).hasSize(96).hasSameElementsAs(BlogFixture.THREE_CALLS);
  }

  @Test
  void execute_trivialRoot_batches() {
    blog.withFetcher("Query.posts", new StaticDataFetcher(BlogFixture.createPosts(100)));

    blog.assertThreeCalls(blog.execute(THREE_LEVELS));
  }

  @Test
  void execute_trivialFetcher_runsOnCallerThread() {
    blog.withFetcher("Query.post", new StaticDataFetcher(new BlogFixture.Post(1)));
    blog.withFetcher(
        "Post.note", PropertyDataFetcher.fetching(_ -> Thread.currentThread().toString()));

    assertThat(getData(blog.execute("{ post { note } }")))
        .containsEntry("post", Map.of("note", Thread.currentThread().toString()));
  }

  @Test
  void execute_fetcherResult_keepsLocalContext() {
    blog.withFetcher(
        "Query.post",
        _ ->
            DataFetcherResult.newResult()
                .data(new BlogFixture.Post(1))
                .localContext("local")
                .build());
    blog.withFetcher("Post.note", env -> env.<String>getLocalContext());

    assertThat(getData(blog.execute("{ post { note } }")))
        .containsEntry("post", Map.of("note", "local"));
  }

  @Test
  void execute_chainedInEitherOrder_batches() {
    var batching = BlogFixture.newBuilder().build();
    var tracing = new TracingInstrumentation();

    for (var chain :
        List.of(
            new ChainedInstrumentation(batching, tracing),
            new ChainedInstrumentation(tracing, batching))) {
      BlogFixture chained = new BlogFixture().withInstrumentation(chain);
      ExecutionResult result = chained.execute(THREE_LEVELS);

      chained.assertThreeCalls(result);
      assertThat(result.getExtensions()).containsOnlyKeys("tracing");
    }
  }

  @Test
  void execute_introspection_isUnchanged() {
    String query = IntrospectionQuery.INTROSPECTION_QUERY;

    assertThat(getData(blog.execute(query)))
        .isEqualTo(getData(GraphQL.newGraphQL(blog.buildSchema()).build().execute(query)));
  }

  @Test
  void options_null_throws() {
    assertThatNullPointerException()
        .isThrownBy(() -> BatchingInstrumentation.builder().options(null))
        .withMessageContaining("BatchScope.options()");
  }
}
