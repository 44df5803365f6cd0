package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.THREE_LEVELS;
import static dev.batten.graphql.BlogFixture.getData;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import graphql.execution.instrumentation.ChainedInstrumentation;
import graphql.execution.instrumentation.Instrumentation;
import graphql.execution.instrumentation.InstrumentationContext;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.parameters.InstrumentationFieldParameters;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetcherFactories;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** What a framework relies on when it forks fetchers itself. */
class UnforkedTest {
  private static final Executor SCOPE_EXECUTOR = BatchingInstrumentation.executor(Runnable::run);

  private final BlogFixture blog =
      new BlogFixture().withInstrumentation(BlogFixture.newBuilder().forkFetchers(false).build());

  private static DataFetcher<?> newForkingFetcher(Loader<Integer, BlogFixture.Row> loader) {
    return env ->
        CompletableFuture.supplyAsync(() -> loader.load(BlogFixture.getId(env)), SCOPE_EXECUTOR);
  }

  @RepeatedTest(10)
  void executor_usedByFetchers_batches() {
    blog.withFetcher("Post.author", newForkingFetcher(blog.users))
        .withFetcher("Row.company", newForkingFetcher(blog.companies))
        .withFetcher("Row.country", newForkingFetcher(blog.countries));

    blog.assertThreeCalls(blog.execute(THREE_LEVELS));
  }

  @Test
  void execute_futureCompletedDuringFirstTraversal_waitsForNoGrace() {
    var first = new CompletableFuture<Object>();
    var completing =
        new Instrumentation() {
          @Override
          public InstrumentationContext<Object> beginFieldExecution(
              InstrumentationFieldParameters parameters, InstrumentationState state) {
            if (parameters.getField().getName().equals("post")) {
              first.complete(new BlogFixture.Row(1, ""));
            }
            return null;
          }
        };
    blog.withInstrumentation(
            new ChainedInstrumentation(
                BlogFixture.newBuilder().forkFetchers(false).build(), completing))
        .withFetcher("Query.a", _ -> first)
        .withFetcher(
            "Query.b",
            _ -> CompletableFuture.supplyAsync(() -> blog.users.load(1), SCOPE_EXECUTOR));

    assertThat(getData(blog.execute("{ a { id } b { id } post { id } }")))
        .hasToString("{a={id=1}, b={id=1}, post={id=0}}");
  }

  @Test
  void executor_outsideFetcher_delegates() {
    List<Runnable> delegated = new ArrayList<>();
    Runnable task = () -> {};

    BatchingInstrumentation.executor(delegated::add).execute(task);

    assertThat(delegated).containsExactly(task);
  }

  @Test
  void executor_scopeTimedOut_runsTask() {
    var options = BlogFixture.NO_TIMERS.timeout(Duration.ofMillis(50));
    Loader<Integer, String> blockedLoader =
        Loader.builder().interruptCalls().build(_ -> Map.of(0, new BlockedThreads().block()));
    blog.withInstrumentation(BlogFixture.newBuilder().options(options).forkFetchers(false).build());
    blog.withFetcher(
        "Post.note",
        _ -> {
          assertThatThrownBy(() -> blockedLoader.load(0)).isInstanceOf(BatchTimeoutException.class);
          return CompletableFuture.supplyAsync(() -> "ran", SCOPE_EXECUTOR);
        });

    assertThat(getData(blog.execute("{ post { note } }"))).hasToString("{post={note=ran}}");
  }

  @Test
  void fork_inFetcher_joinsScope() {
    blog.withFetcher("Post.note", _ -> BatchScope.fork(() -> blog.users.load(0).name()).get());

    assertThat(getData(blog.execute("{ post { note author { id } } }")).toString())
        .contains("user 0");
    assertThat(blog.calls).containsExactly("users 1");
  }

  @Test
  void execute_fetcher_runsOnCallerThread() {
    blog.withFetcher("Post.note", _ -> Thread.currentThread().toString());

    assertThat(getData(blog.execute("{ post { note } }")))
        .containsEntry("post", Map.of("note", Thread.currentThread().toString()));
  }

  @Test
  void execute_fetcherBlocks_waitsForNoWindowAndUsesCache() {
    assertThat(getData(blog.execute("{ post { author { id } again: author { id } } }")))
        .hasToString("{post={author={id=0}, again={id=0}}}");
    assertThat(blog.calls).containsExactly("users 1");
  }

  @Test
  void loaderFetcher_wrappedByFramework_batches() {
    DataFetcher<?> author = LoaderFetcher.of(blog.users, BlogFixture::getId);
    blog.withLoaderFetchers()
        .withFetcher(
            "Post.author", DataFetcherFactories.wrapDataFetcher(author, (_, value) -> value));

    blog.assertThreeCalls(blog.execute(THREE_LEVELS));
  }

  @Test
  void execute_externalParentFuture_batches() {
    var posts = new CompletableFuture<Object>();
    blog.withLoaderFetchers()
        .withFetcher("Query.posts", _ -> posts)
        .withFetcher("Post.author", newForkingFetcher(blog.users));

    var result = blog.buildGraphQl().executeAsync(BlogFixture.newInput(THREE_LEVELS));
    posts.complete(BlogFixture.createPosts(100));

    blog.assertThreeCalls(result.join());
  }
}
