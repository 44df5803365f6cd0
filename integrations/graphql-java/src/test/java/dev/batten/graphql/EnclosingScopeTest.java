package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.NO_TIMERS;
import static dev.batten.graphql.BlogFixture.getData;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import graphql.ExecutionInput;
import graphql.ExecutionResult;
import graphql.GraphQL;
import graphql.execution.instrumentation.ChainedInstrumentation;
import graphql.execution.instrumentation.Instrumentation;
import graphql.execution.instrumentation.InstrumentationContext;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.parameters.InstrumentationExecutionParameters;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** Operations that are executed inside an existing scope. */
class EnclosingScopeTest {
  private static final List<Integer> IDS = IntStream.range(0, 20).boxed().toList();

  private final BlogFixture blog =
      new BlogFixture()
          .withFetcher("Query.a", env -> this.blog.users.load(env.<Integer>getRoot() % 5));

  private static ExecutionInput newQuery(int root) {
    return ExecutionInput.newExecutionInput("{ a { name company { name } } }").root(root).build();
  }

  @RepeatedTest(5)
  void execute_twentyQueriesInMap_shareCalls() {
    GraphQL graphQl = blog.buildGraphQl();

    List<ExecutionInput> requests = IDS.stream().map(EnclosingScopeTest::newQuery).toList();

    NO_TIMERS.run(() -> {
      var results = BatchScope.map(requests, graphQl::execute);

      assertThat(getData(results.get(7)))
          .hasToString("{a={name=user 2, company={name=company 2}}}");
    });
    assertThat(blog.calls).containsExactly("users 5", "companies 5");
  }

  @Test
  void execute_queryAfterMutation_readsCurrentValue() {
    blog.withFetcher(
        "Mutation.publish",
        _ -> {
          blog.renamedUsers.put(1, "renamed");
          return null;
        });
    GraphQL graphQl = blog.buildGraphQl();

    NO_TIMERS.run(() -> {
      assertThat(getData(graphQl.execute(newQuery(1))).toString()).contains("user 1");
      getData(graphQl.execute("mutation { publish { id } }"));
      assertThat(getData(graphQl.execute(newQuery(1))).toString()).contains("renamed");
    });
  }

  @Test
  void cancel_oneOperation_leavesEnclosingScopeUsable() {
    blog.withFetcher("Query.b", _ -> new CompletableFuture<>());
    var input = BlogFixture.newInput("{ b { id } }");

    NO_TIMERS.run(() -> {
      var result = blog.buildGraphQl().executeAsync(input);
      input.cancel();

      assertThat(result.join().getErrors()).isNotEmpty();
      assertThat(blog.users.load(1).name()).isEqualTo("user 1");
    });
  }

  @Test
  void execute_deferredFields_outliveEnclosingScope() throws Exception {
    var input = BlogFixture.newDeferInput("{ post { ... @defer { author { id } } } }");

    ExecutionResult first = NO_TIMERS.call(() -> blog.buildGraphQl().execute(input));

    assertThat(DeferTest.collectPayloads(RecordingSubscriber.subscribeToDeferred(first)))
        .hasToString("[{author={id=0}}]");
  }

  @Test
  void execute_otherInstrumentationThrows_letsEnclosingScopeEnd() {
    var throwing =
        new Instrumentation() {
          @Override
          public InstrumentationContext<ExecutionResult> beginExecution(
              InstrumentationExecutionParameters parameters, InstrumentationState state) {
            throw new IllegalStateException("denied");
          }
        };
    blog.withInstrumentation(
        new ChainedInstrumentation(BlogFixture.newBuilder().build(), throwing));

    NO_TIMERS.run(() ->
        assertThatThrownBy(() -> blog.execute("{ post { id } }")).hasMessageContaining("denied"));
  }
}
