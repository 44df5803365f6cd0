package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.AUTHOR;
import static dev.batten.graphql.BlogFixture.THREE_LEVELS;
import static dev.batten.graphql.BlogFixture.getData;
import static dev.batten.graphql.BlogFixture.getId;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.delayedExecutor;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.graphql.BlogFixture.Row;
import graphql.ExecutionInput;
import graphql.ExecutionResult;
import graphql.GraphQL;
import graphql.GraphQLError;
import graphql.execution.instrumentation.ChainedInstrumentation;
import graphql.execution.instrumentation.Instrumentation;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.parameters.InstrumentationExecutionParameters;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SubmissionPublisher;
import java.util.stream.Stream;
import org.dataloader.BatchLoader;
import org.dataloader.DataLoader;
import org.dataloader.DataLoaderFactory;
import org.dataloader.DataLoaderRegistry;
import org.dataloader.registries.DispatchPredicate;
import org.dataloader.registries.ScheduledDataLoaderRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Fetchers that still use java-dataloader, beside and between blocking ones. */
class DataLoaderTest {
  enum Dispatch {
    PER_LEVEL,
    CHAINING,
    EXHAUSTED
  }

  private final BlogFixture blog = new BlogFixture();
  private final DataLoaderRegistry registry =
      new DataLoaderRegistry()
          .register("users", newDataLoader("users", "user"))
          .register("companies", newDataLoader("companies", "company"))
          .register("countries", newDataLoader("countries", "country"));
  private boolean async;

  private DataLoader<Integer, Row> newDataLoader(String name, String row) {
    BatchLoader<Integer, Row> function =
        ids -> {
          blog.calls.add(name + " " + ids.size());
          List<Row> rows = ids.stream().map(id -> new Row(id, row + " " + id)).toList();
          return async
              ? supplyAsync(() -> rows, delayedExecutor(10, MILLISECONDS))
              : completedFuture(rows);
        };
    return DataLoaderFactory.newDataLoader(function);
  }

  private static CompletableFuture<Row> load(DataFetchingEnvironment env, String name) {
    return env.<Integer, Row>getDataLoader(name).load(getId(env));
  }

  private static DataFetcher<?> newDataLoaderFetcher(String name) {
    return env -> load(env, name);
  }

  private ExecutionResult execute(String query, Dispatch dispatch) {
    ExecutionInput input =
        BlogFixture.newDeferInput(query).transform(builder -> builder.dataLoaderRegistry(registry));
    GraphQL.unusualConfiguration(input.getGraphQLContext())
        .dataloaderConfig()
        .enableDataLoaderChaining(dispatch == Dispatch.CHAINING)
        .enableDataLoaderExhaustedDispatching(dispatch == Dispatch.EXHAUSTED);
    return blog.buildGraphQl().execute(input);
  }

  private ExecutionResult execute(String query) {
    return execute(query, Dispatch.PER_LEVEL);
  }

  private void useDataLoadersAt(int levels) {
    if ((levels & 1) != 0) {
      blog.withFetcher("Post.author", newDataLoaderFetcher("users"));
    }
    if ((levels & 2) != 0) {
      blog.withFetcher("Row.company", newDataLoaderFetcher("companies"));
    }
    if ((levels & 4) != 0) {
      blog.withFetcher("Row.country", newDataLoaderFetcher("countries"));
    }
  }

  @ParameterizedTest(name = "levels still on java-dataloader, as bits: {0}")
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7})
  void execute_mixedLevels_makesThreeCalls(int levels) {
    useDataLoadersAt(levels);

    blog.assertThreeCalls(execute(THREE_LEVELS));
  }

  @ParameterizedTest(name = "levels still on java-dataloader, as bits: {0}")
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7})
  void execute_mixedLevelsWithAsyncResults_makesThreeCalls(int levels) {
    async = true;
    useDataLoadersAt(levels);

    blog.assertThreeCalls(execute(THREE_LEVELS));
  }

  @ParameterizedTest
  @EnumSource
  void execute_siblingsOfBothKinds_makeOneCallEach(Dispatch dispatch) {
    blog.withFetcher("Post.author", newDataLoaderFetcher("companies"));

    getData(execute("{ posts { author { id } editor { id } } }", dispatch));

    assertThat(blog.calls).containsExactlyInAnyOrder("companies 100", "users 100");
  }

  @ParameterizedTest
  @EnumSource
  void load_chainedFutures_makesOneCallPerLink(Dispatch dispatch) {
    blog.withInstrumentation(BlogFixture.newBuilderWithGrace().build());
    async = true;
    blog.withFetcher(
        "Post.note",
        env ->
            load(env, "users")
                .thenCompose(_ -> load(env, "companies"))
                .thenCompose(_ -> load(env, "countries"))
                .thenApply(Row::name));

    assertThat(getData(execute("{ posts { note } }", dispatch)).toString()).contains("country 99");
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void load_delayedOnAnotherThread_isDispatched() {
    blog.withInstrumentation(BlogFixture.newBuilderWithGrace().build());
    blog.withFetcher(
        "Post.author",
        env ->
            supplyAsync(() -> env, delayedExecutor(20, MILLISECONDS))
                .thenCompose(later -> load(later, "users")));

    assertThat(getData(execute("{ post { " + AUTHOR + " } }")))
        .containsEntry("post", BlogFixture.getExpectedAuthor(0));
  }

  @Test
  void load_joinedInFetcher_isDispatched() {
    blog.withInstrumentation(BlogFixture.newBuilderWithGrace().build());
    blog.withFetcher("Post.author", env -> load(env, "users").join());

    assertThat(getData(execute(THREE_LEVELS)))
        .containsEntry("posts", BlogFixture.getExpectedAuthors());
    assertThat(blog.calls.getFirst()).isEqualTo("users 100");
  }

  @Test
  void load_everyOverload_isDispatched() {
    blog.withInstrumentation(new BatchingInstrumentation());
    blog.withFetcher(
        "Post.note",
        env -> {
          DataLoader<Integer, Row> users = env.getDataLoader("users");
          return users.load(1, "context").join().id()
              + users.loadMany(List.of(2)).join().getFirst().id()
              + users.loadMany(List.of(3), List.of("context")).join().getFirst().id()
              + users.loadMany(Map.of(4, "context")).join().get(4).id();
        });

    assertThat(getData(execute("{ post { note } }"))).hasToString("{post={note=10}}");
  }

  @Test
  void load_bypassingRegistryView_isDispatched() {
    DataLoader<Integer, Row> users = registry.getDataLoader("users");
    blog.withFetcher("Post.author", env -> users.load(getId(env)));

    blog.assertThreeCalls(execute(THREE_LEVELS));
  }

  @Test
  void load_loaderRegisteredByFetcher_isDispatched() {
    blog.withFetcher(
        "Post.author",
        env ->
            env.getDataLoaderRegistry()
                .computeIfAbsent("late", _ -> newDataLoader("users", "user"))
                .load(getId(env)));

    blog.assertThreeCalls(execute(THREE_LEVELS));
    assertThat(registry.getKeys()).contains("late");
  }

  @Test
  void load_predicateNeverDispatches_isDispatched() {
    useDataLoadersAt(7);
    try (var scheduled =
        ScheduledDataLoaderRegistry.newScheduledRegistry()
            .registerAll(registry)
            .dispatchPredicate(DispatchPredicate.DISPATCH_NEVER)
            .build()) {
      blog.assertThreeCalls(
          blog.buildGraphQl().execute(in -> in.query(THREE_LEVELS).dataLoaderRegistry(scheduled)));
    }
  }

  @Test
  void load_underMutation_batches() {
    useDataLoadersAt(5);

    blog.assertThreeCalls(execute("mutation { publish { " + AUTHOR + " } }"));
  }

  @Test
  void load_inDeferredFields_batches() throws Exception {
    useDataLoadersAt(5);

    var subscriber =
        RecordingSubscriber.subscribeToDeferred(
            execute("{ posts { ... @defer { " + AUTHOR + " } } }"));

    assertThat(DeferTest.collectPayloads(subscriber))
        .containsExactlyInAnyOrderElementsOf(BlogFixture.getExpectedAuthors());
    assertThat(blog.calls).isEqualTo(BlogFixture.THREE_CALLS);
  }

  @Test
  void load_inSubscriptionEvent_batches() throws Exception {
    useDataLoadersAt(5);
    try (var source = new SubmissionPublisher<Object>()) {
      blog.withFetcher("Subscription.published", _ -> source);
      var events =
          RecordingSubscriber.subscribeToEvents(
              execute("subscription { published { " + AUTHOR + " } }"));

      source.submit(BlogFixture.createPosts(100));

      blog.assertThreeCalls(events.takeNext());
    }
  }

  @Test
  void load_unforkedFetchers_isDispatchedByEngine() {
    useDataLoadersAt(7);
    blog.withInstrumentation(BlogFixture.newBuilder().forkFetchers(false).build());

    blog.assertThreeCalls(execute(THREE_LEVELS));
  }

  @Test
  void load_parentsCompleteOneByOne_waitsForWholeLevel() {
    var authors = Stream.generate(CompletableFuture<Row>::new).limit(10).toList();
    DataLoader<Integer, Row> companies = registry.getDataLoader("companies");
    blog.withInstrumentation(
            BlogFixture.newBuilder().options(BlogFixture.NO_TIMERS.grace(Duration.ZERO)).build())
        .withFetcher("Query.posts", _ -> BlogFixture.createPosts(10))
        .withFetcher("Post.author", env -> authors.get(getId(env)))
        .withFetcher("Row.company", newDataLoaderFetcher("companies"));

    var result =
        blog.buildGraphQl()
            .executeAsync(input ->
                input
                    .query("{ posts { author { company { id } } } }")
                    .dataLoaderRegistry(registry));
    BlogFixture.waitUntil(() -> authors.stream().allMatch(it -> it.getNumberOfDependents() > 0));
    for (int id = 0; id < 10; id++) {
      int queuedKeyCount = id;
      BlogFixture.waitUntil(() -> companies.dispatchDepth() == queuedKeyCount);
      authors.get(id).complete(new Row(id, "user " + id));
    }

    getData(result.join());
    assertThat(blog.calls).containsExactly("companies 10");
  }

  @Test
  void load_engineDispatchDisabled_isDispatched() {
    useDataLoadersAt(7);

    blog.assertThreeCalls(
        blog.builder()
            .doNotAutomaticallyDispatchDataLoader()
            .build()
            .execute(input -> input.query(THREE_LEVELS).dataLoaderRegistry(registry)));
  }

  @Test
  void load_registrySetByLaterInstrumentation_isDispatched() {
    useDataLoadersAt(7);
    var settingRegistry =
        new Instrumentation() {
          @Override
          public ExecutionInput instrumentExecutionInput(
              ExecutionInput input,
              InstrumentationExecutionParameters parameters,
              InstrumentationState state) {
            return input.transform(builder -> builder.dataLoaderRegistry(registry));
          }
        };
    blog.withInstrumentation(
        new ChainedInstrumentation(BlogFixture.newBuilder().build(), settingRegistry));

    // The engine dispatches this registry directly, so the number of calls depends on timing.
    assertThat(getData(blog.execute(THREE_LEVELS)))
        .containsEntry("posts", BlogFixture.getExpectedAuthors());
  }

  @Test
  void load_joinedInTransaction_isDispatched() {
    blog.withFetcher("Post.author", env -> load(env, "users").join());

    ThreadLocalBridge.runWith(
        ThreadLocalBridge.TRANSACTION,
        "tx",
        () ->
            assertThat(getData(execute("{ post { author { id } } }")))
                .hasToString("{post={author={id=0}}}"));
  }

  @Test
  void cancel_executionHasRegistry_releasesFetchers() {
    var blockedThreads = new BlockedThreads();
    blog.withFetcher("Query.a", _ -> blockedThreads.block());
    var input =
        ExecutionInput.newExecutionInput("{ a { id } }").dataLoaderRegistry(registry).build();
    var result = blog.buildGraphQl().executeAsync(input);
    blockedThreads.awaitThreads(1);

    input.cancel();

    assertThat(result.join().getErrors())
        .extracting(GraphQLError::getMessage)
        .contains("Execution has been asked to be cancelled");
    blockedThreads.awaitRelease();
  }
}
