package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.AUTHOR;
import static dev.batten.graphql.BlogFixture.getData;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.Loader;
import graphql.ExecutionInput;
import graphql.schema.StaticDataFetcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MutationTest {
  private final BlogFixture blog = new BlogFixture();

  @RepeatedTest(10)
  void mutation_twoRootFields_batchesUnderEach() {
    var data =
        getData(blog.execute("mutation { a: publish {%1$s} b: publish {%1$s} }".formatted(AUTHOR)));

    assertThat(data)
        .isEqualTo(
            Map.of("a", BlogFixture.getExpectedAuthors(), "b", BlogFixture.getExpectedAuthors()));
    assertThat(blog.calls).hasSize(6);
    assertThat(blog.calls.subList(0, 3)).isEqualTo(BlogFixture.THREE_CALLS);
    assertThat(blog.calls.subList(3, 6)).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void mutation_rootAndPayload_readCurrentValues() {
    List<String> before = new ArrayList<>();
    blog.withFetcher(
        "Mutation.rename",
        env -> {
          before.add(blog.users.load(1).name());
          blog.renamedUsers.put(1, env.getArgument("name"));
          return new BlogFixture.Row(1, "");
        });
    blog.withFetcher(
        "Row.company",
        env -> {
          BlogFixture.Row user = blog.users.load(BlogFixture.getId(env));
          blog.renamedUsers.put(1, user.name() + " edited");
          return user;
        });

    var data =
        getData(
            blog.execute(
                """
                mutation {
                  a: rename(name: "A") { company { name } }
                  b: rename(name: "B") { company { name } }
                }
                """));

    assertThat(before).containsExactly("user 1", "A edited");
    assertThat(data).hasToString("{a={company={name=A}}, b={company={name=B}}}");
  }

  @Test
  void mutation_trivialRoot_clearsCache() {
    blog.withFetcher("Mutation.publish", new StaticDataFetcher(BlogFixture.createPosts(100)));

    getData(blog.execute("mutation { a: publish { author { id } } b: publish { author { id } } }"));

    assertThat(blog.calls).containsExactly("users 100", "users 100");
  }

  @Test
  void mutation_afterFailedRoot_batches() {
    blog.withFetcher(
        "Mutation.rename",
        _ -> {
          throw new IllegalArgumentException("taken");
        });

    var result = blog.execute("mutation { rename(name: \"A\") { id } publish {" + AUTHOR + "} }");

    assertThat(result.getErrors()).hasSize(1);
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void mutation_invalidatesThenPrimes_payloadHasPrimedValue() {
    blog.withFetcher("Row.company", env -> blog.users.load(BlogFixture.getId(env)));
    blog.withFetcher(
        "Mutation.rename",
        env -> {
          BlogFixture.Row stored = blog.users.load(1);
          blog.users.invalidate(1);
          blog.users.prime(1, new BlogFixture.Row(1, stored.name() + env.getArgument("name")));
          return stored;
        });

    var result =
        blog.execute(
            """
            mutation {
              a: rename(name: "A") { company { name } }
              b: rename(name: "B") { company { name } }
            }
            """);

    assertThat(getData(result))
        .hasToString("{a={company={name=user 1A}}, b={company={name=user 1B}}}");
    assertThat(blog.calls).containsExactly("users 1", "users 1");
  }

  @Test
  void mutation_batchFunctionPrimedBeforeWrite_payloadReloads() {
    Loader<Integer, Integer> priming =
        Loader.of(_ -> {
          blog.users.prime(1, new BlogFixture.Row(1, "before"));
          return Map.of(0, 0);
        });
    blog.withFetcher("Row.company", _ -> blog.users.load(1));
    blog.withFetcher(
        "Mutation.rename",
        _ -> {
          priming.load(0);
          blog.renamedUsers.put(1, "after");
          return blog.users.load(1);
        });

    assertThat(getData(blog.execute("mutation { rename(name: \"A\") { name company { name } } }")))
        .hasToString("{rename={name=before, company={name=after}}}");
  }

  @ParameterizedTest(name = "forking fetchers: {0}")
  @ValueSource(booleans = {true, false})
  void cancel_duringRootField_letsItFinishAndSkipsTheNext(boolean fork) throws Exception {
    List<String> writes = new CopyOnWriteArrayList<>();
    var cancellationPolled = new CountDownLatch(1);
    Callable<Object> mutate =
        () -> {
          writes.add("first");
          cancellationPolled.await();
          writes.add(blog.users.load(1).name());
          return null;
        };
    blog.withInstrumentation(BlogFixture.newBuilder().forkFetchers(fork).build());
    blog.withFetcher("Mutation.publish", _ -> fork ? mutate.call() : callInTask(mutate));
    ExecutionInput input = BlogFixture.newInput("mutation { a: publish { id } b: publish { id } }");
    var result = blog.buildGraphQl().executeAsync(input);
    BlogFixture.waitUntil(() -> !writes.isEmpty());

    input.cancel();
    // After two later cancellations have taken effect, the poller has seen this one.
    cancelBlockedQuery();
    cancelBlockedQuery();
    cancellationPolled.countDown();

    assertThat(result.get().getErrors()).isNotEmpty();
    assertThat(writes).containsExactly("first", "user 1");
  }

  private static CompletableFuture<Object> callInTask(Callable<Object> body) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return body.call();
          } catch (Exception e) {
            throw new CompletionException(e);
          }
        },
        BatchingInstrumentation.executor(Runnable::run));
  }

  private static void cancelBlockedQuery() {
    var blockedThreads = new BlockedThreads();
    ExecutionInput input = BlogFixture.newInput("{ a { id } }");
    var result =
        new BlogFixture()
            .withFetcher("Query.a", _ -> blockedThreads.block())
            .buildGraphQl()
            .executeAsync(input);
    blockedThreads.awaitThreads(1);
    input.cancel();
    blockedThreads.awaitRelease();
    assertThat(result.join().getErrors()).isNotEmpty();
  }
}
