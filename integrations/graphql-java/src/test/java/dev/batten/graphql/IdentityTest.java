package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.getData;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.Loader;
import graphql.GraphQL;
import graphql.ParseAndValidate;
import graphql.execution.preparsed.PreparsedDocumentEntry;
import graphql.schema.PropertyDataFetcher;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SubmissionPublisher;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;

/** Whichever thread drives the engine, fetchers and calls see the execution's identity. */
@ParameterizedClass(name = "newForkingFetcher fetchers: {0}")
@ValueSource(booleans = {true, false})
class IdentityTest {
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
  private static final ScopedValue<String> USER = ScopedValue.newInstance();

  /** Read by a fetcher, a call, a key function and a property, at three depths. */
  private static final String FIELDS = "note author { name company { name } } title";

  private final BlogFixture blog = new BlogFixture();
  private final boolean fork;

  IdentityTest(boolean fork) {
    this.fork = fork;
  }

  @BeforeEach
  void configureFetchers() {
    var options = BlogFixture.NO_TIMERS.propagate(TENANT).propagate(USER);
    Loader<Integer, BlogFixture.Row> rows = blog.newLoader("rows", _ -> describeContext());
    Loader<String, BlogFixture.Row> echo =
        Loader.of(keys -> Map.of(keys.getFirst(), new BlogFixture.Row(0, keys.getFirst())));
    blog.withInstrumentation(BlogFixture.newBuilder().options(options).forkFetchers(fork).build())
        .withFetcher("Post.note", _ -> describeContext())
        .withFetcher("Post.author", env -> rows.load(BlogFixture.getId(env)))
        .withFetcher("Row.company", LoaderFetcher.of(echo, _ -> describeContext()))
        .withFetcher("Post.title", PropertyDataFetcher.fetching(_ -> describeContext()));
  }

  private static String describeContext() {
    return String.join(
        "/",
        TENANT.get(),
        USER.orElse("nobody"),
        ThreadLocalBridge.ACCOUNT.get(),
        MDC.get("request"));
  }

  private static <T> T callAs(String name, Callable<T> body) throws Exception {
    TENANT.set(name);
    ThreadLocalBridge.ACCOUNT.set(name);
    try (var _ = MDC.putCloseable("request", name)) {
      T result = ScopedValue.where(USER, name).call(body::call);
      assertThat(TENANT.get()).isEqualTo(name);
      return result;
    } finally {
      TENANT.remove();
      ThreadLocalBridge.ACCOUNT.remove();
    }
  }

  private static String getExpectedFields(String name) {
    return "{note=X, author={name=X, company={name=X}}, title=X}"
        .replace("X", String.join("/", name, name, name, name));
  }

  @Test
  void execute_twoExecutionsShareFuture_keepTheirIdentities() throws Exception {
    var post = new CompletableFuture<Object>();
    GraphQL graphQl = blog.withFetcher("Query.post", _ -> post).buildGraphQl();
    String query = "{ post { " + FIELDS + " } }";

    var red = callAs("red", () -> graphQl.executeAsync(BlogFixture.newInput(query)));
    var blue = callAs("blue", () -> graphQl.executeAsync(BlogFixture.newInput(query)));
    callAs("external", () -> post.complete(new BlogFixture.Post(1)));

    assertThat(getData(red.join()).get("post")).hasToString(getExpectedFields("red"));
    assertThat(getData(blue.join()).get("post")).hasToString(getExpectedFields("blue"));
  }

  @Test
  void execute_anonymous_ignoresCompletingThreadsIdentity() throws Exception {
    var post = new CompletableFuture<Object>();
    GraphQL graphQl = blog.withFetcher("Query.post", _ -> post).buildGraphQl();

    var result = graphQl.executeAsync(BlogFixture.newInput("{ post { " + FIELDS + " } }"));
    callAs("external", () -> post.complete(new BlogFixture.Post(1)));

    assertThat(getData(result.join()).toString()).contains("note=null/").doesNotContain("external");
  }

  @Test
  void subscribe_anonymous_ignoresPublishersIdentity() throws Exception {
    try (var source = new SubmissionPublisher<Object>(Runnable::run, 8)) {
      blog.withFetcher("Subscription.published", _ -> source);
      var events =
          RecordingSubscriber.subscribeToEvents(
              blog.execute("subscription { published { " + FIELDS + " } }"));

      callAs("external", () -> source.submit(BlogFixture.createPosts(1)));

      assertThat(getData(events.takeNext()).toString())
          .contains("note=null/")
          .doesNotContain("external");
    }
  }

  @Test
  void execute_fetcherChangesTenant_childrenKeepOriginal() throws Exception {
    blog.withFetcher(
        "Query.post",
        _ -> {
          TENANT.set("changed");
          return new BlogFixture.Post(1);
        });

    var result = callAs("red", () -> blog.execute("{ post { " + FIELDS + " } }"));

    assertThat(getData(result).get("post")).hasToString(getExpectedFields("red"));
  }

  @Test
  void execute_documentParsedOnAnotherThread_keepsIdentity() throws Exception {
    var document = new CompletableFuture<PreparsedDocumentEntry>();
    GraphQL graphQl = blog.builder().preparsedDocumentProvider((_, _) -> document).build();
    var input = BlogFixture.newInput("{ post { " + FIELDS + " } }");
    var entry = new PreparsedDocumentEntry(ParseAndValidate.parse(input).getDocument());

    var result = callAs("red", () -> graphQl.executeAsync(input));
    callAs("external", () -> document.complete(entry));

    assertThat(getData(result.join()).get("post")).hasToString(getExpectedFields("red"));
  }

  @Test
  void execute_inTransaction_staysOnCallerThread() {
    Loader<Integer, BlogFixture.Row> rows =
        blog.newLoader("rows", _ -> ThreadLocalBridge.TRANSACTION.get());
    blog.withFetcher("Post.author", env -> rows.load(BlogFixture.getId(env)))
        .withFetcher("Row.company", LoaderFetcher.of(rows, BlogFixture::getId))
        .withFetcher("Post.note", _ -> Thread.currentThread().toString());
    String query = "{ post { note author { name company { name } } } }";

    ThreadLocalBridge.runWith(
        ThreadLocalBridge.TRANSACTION,
        "tx",
        () ->
            assertThat(getData(blog.execute(query)).get("post"))
                .hasToString(
                    "{note=%s, author={name=tx, company={name=tx}}}", Thread.currentThread()));
  }

  @Test
  void subscribe_publisherHasOtherIdentity_runsAsSubscriber() throws Exception {
    try (var source = new SubmissionPublisher<Object>(Runnable::run, 8)) {
      blog.withFetcher("Subscription.published", _ -> source);
      var result =
          callAs("red", () -> blog.execute("subscription { published { " + FIELDS + " } }"));
      var events = RecordingSubscriber.subscribeToEvents(result);

      callAs("external", () -> source.submit(BlogFixture.createPosts(1)));

      assertThat(getData(events.takeNext()).get("published"))
          .hasToString("[" + getExpectedFields("red") + "]");
    }
  }

  @Test
  void defer_subscriberHasOtherIdentity_runsAsCaller() throws Exception {
    var input = BlogFixture.newDeferInput("{ ... @defer { post { " + FIELDS + " } } }");
    var first = callAs("red", () -> blog.buildGraphQl().execute(input));

    List<Object> payloads =
        DeferTest.collectPayloads(
            callAs("external", () -> RecordingSubscriber.subscribeToDeferred(first)));

    assertThat(payloads).hasToString("[{post=" + getExpectedFields("red") + "}]");
  }

  @Test
  void typeResolver_eventRootUnderPublishersIdentity_loadsAsSubscriber() throws Exception {
    Loader<Integer, BlogFixture.Row> rows = blog.newLoader("rows", _ -> describeContext());
    var resolverContext = new CompletableFuture<String>();
    blog.withShapeResolver(env -> {
      resolverContext.complete(rows.load(1).name());
      return env.getSchema().getObjectType("Row");
    });
    try (var source = new SubmissionPublisher<Object>(Runnable::run, 8)) {
      blog.withFetcher("Subscription.shape", _ -> source);
      var events =
          RecordingSubscriber.subscribeToEvents(
              callAs("red", () -> blog.execute("subscription { shape { __typename } }")));

      callAs("external", () -> source.submit(new BlogFixture.Row(1, "")));

      getData(events.takeNext());
      assertThat(resolverContext).isCompletedWithValue("red/red/red/red");
    }
  }
}
