package dev.batten.graphql;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.batten.BatchScope;
import dev.batten.Loader;
import graphql.ExecutionInput;
import graphql.ExecutionResult;
import graphql.GraphQL;
import graphql.execution.SimpleDataFetcherExceptionHandler;
import graphql.execution.instrumentation.Instrumentation;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import graphql.schema.GraphQLSchema;
import graphql.schema.TypeResolver;
import graphql.schema.idl.RuntimeWiring;
import graphql.schema.idl.SchemaGenerator;
import graphql.schema.idl.SchemaParser;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A schema with blocking fetchers, any of which a test can replace. Post n is by user n,
 * describeContext works for company n in country n.
 */
final class BlogFixture {
  private static final Duration HOUR = Duration.ofHours(1);
  static final BatchScope.Options NO_TIMERS = BatchScope.options().window(HOUR).grace(HOUR);
  static final String AUTHOR = "author { name company { name country { name } } }";
  static final String THREE_LEVELS = "{ posts { " + AUTHOR + " } }";
  static final List<String> THREE_CALLS = List.of("users 100", "companies 100", "countries 100");

  private static final String SCHEMA =
      """
      type Query { posts: [Post]  post: Post  a: Row  b: Row  shape: Shape  shapes: [Shape] }
      type Mutation { rename(name: String!): Row  publish: [Post] }
      type Subscription { published: [Post]  shape: Shape }
      type Post { id: Int  author: Row  editor: Row  note: String  title: String! }
      type Row { id: Int  name: String  company: Row  country: Row }
      union Shape = Row
      """;

  public record Post(int id) {}

  public record Row(int id, String name) {}

  /** The loader and size of each call, in order. */
  final List<String> calls = new CopyOnWriteArrayList<>();

  /** The exceptions that the handler received. */
  final List<Throwable> handledExceptions = new CopyOnWriteArrayList<>();

  /** Names that have changed in the backend. */
  final Map<Integer, String> renamedUsers = new ConcurrentHashMap<>();

  final Loader<Integer, Row> users =
      newLoader("users", id -> renamedUsers.getOrDefault(id, "user " + id));
  final Loader<Integer, Row> companies = newLoader("companies", id -> "company " + id);
  final Loader<Integer, Row> countries = newLoader("countries", id -> "country " + id);

  private final Map<String, DataFetcher<?>> fetchers = new HashMap<>();
  private Instrumentation instrumentation = newBuilder().build();

  private TypeResolver shapeResolver =
      _ -> {
        throw new UnsupportedOperationException("no shapes");
      };

  BlogFixture() {
    withFetcher("Query.posts", _ -> createPosts(100));
    withFetcher("Query.post", _ -> new Post(0));
    withFetcher("Mutation.publish", _ -> createPosts(100));
    withFetcher("Post.author", env -> users.load(getId(env)));
    withFetcher("Post.editor", env -> users.load(1000 + getId(env)));
    withFetcher("Row.company", env -> companies.load(getId(env)));
    withFetcher("Row.country", env -> countries.load(getId(env)));
  }

  static BatchingInstrumentation.Builder newBuilder() {
    return BatchingInstrumentation.builder().options(NO_TIMERS);
  }

  /**
   * For a test in which a fetcher stays blocked outside Batten until other fields have completed.
   */
  static BatchingInstrumentation.Builder newBuilderWithGrace() {
    return BatchingInstrumentation.builder().options(NO_TIMERS.grace(Duration.ofMillis(500)));
  }

  static void waitUntil(Callable<Boolean> condition) {
    await().atMost(Duration.ofMinutes(1)).until(condition);
  }

  static List<Post> createPosts(int count) {
    return IntStream.range(0, count).mapToObj(Post::new).toList();
  }

  static int getId(DataFetchingEnvironment env) {
    Object source = env.getSource();
    return source instanceof Post post ? post.id() : ((Row) source).id();
  }

  /** Returns a loader that records its calls and lacks the negative keys. */
  Loader<Integer, Row> newLoader(String name, Function<Integer, String> getName) {
    return Loader.builder()
        .name(name)
        .build((List<Integer> ids) -> {
          calls.add(name + " " + ids.size());
          return ids.stream()
              .filter(id -> id >= 0)
              .collect(toMap(id -> id, id -> new Row(id, getName.apply(id))));
        });
  }

  BlogFixture withFetcher(String field, DataFetcher<?> fetcher) {
    fetchers.put(field, fetcher);
    return this;
  }

  BlogFixture withLoaderFetchers() {
    return withFetcher("Post.author", LoaderFetcher.of(users, BlogFixture::getId))
        .withFetcher("Row.company", LoaderFetcher.of(companies, BlogFixture::getId))
        .withFetcher("Row.country", LoaderFetcher.of(countries, BlogFixture::getId));
  }

  BlogFixture withShapeResolver(TypeResolver resolver) {
    shapeResolver = resolver;
    return this;
  }

  BlogFixture withInstrumentation(Instrumentation instrumentation) {
    this.instrumentation = instrumentation;
    return this;
  }

  GraphQLSchema buildSchema() {
    RuntimeWiring.Builder wiring = RuntimeWiring.newRuntimeWiring().strictMode(false);
    fetchers.forEach((field, fetcher) -> {
      String[] names = field.split("\\.", 2);
      wiring.type(names[0], type -> type.dataFetcher(names[1], fetcher));
    });
    wiring.type("Shape", type -> type.typeResolver(shapeResolver));
    return new SchemaGenerator()
        .makeExecutableSchema(new SchemaParser().parse(SCHEMA), wiring.build());
  }

  GraphQL.Builder builder() {
    var standard = new SimpleDataFetcherExceptionHandler();
    return GraphQL.newGraphQL(buildSchema())
        .instrumentation(instrumentation)
        .defaultDataFetcherExceptionHandler(parameters -> {
          handledExceptions.add(parameters.getException());
          return standard.handleException(parameters);
        });
  }

  GraphQL buildGraphQl() {
    return builder().build();
  }

  ExecutionResult execute(String query) {
    return buildGraphQl().execute(query);
  }

  static ExecutionInput newInput(String query) {
    return ExecutionInput.newExecutionInput(query).build();
  }

  static ExecutionInput newDeferInput(String query) {
    ExecutionInput input = newInput(query);
    GraphQL.unusualConfiguration(input.getGraphQLContext())
        .incrementalSupport()
        .enableIncrementalSupport(true);
    return input;
  }

  /** Returns what {@link #AUTHOR} selects from a post. */
  static Map<String, Object> getExpectedAuthor(int id) {
    var company = Map.of("name", "company " + id, "country", Map.of("name", "country " + id));
    return Map.of("author", Map.of("name", "user " + id, "company", company));
  }

  static List<Map<String, Object>> getExpectedAuthors() {
    return IntStream.range(0, 100).mapToObj(BlogFixture::getExpectedAuthor).toList();
  }

  static Map<String, Object> getData(ExecutionResult result) {
    assertThat(result.getErrors()).isEmpty();
    return result.getData();
  }

  void assertThreeCalls(ExecutionResult result) {
    assertThat(getData(result).values()).containsExactly(getExpectedAuthors());
    assertThat(calls).isEqualTo(THREE_CALLS);
  }
}
