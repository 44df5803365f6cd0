package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.getData;
import static dev.batten.graphql.BlogFixture.getId;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.batten.BatchFunction;
import dev.batten.Loader;
import dev.batten.graphql.BlogFixture.Row;
import graphql.GraphQL;
import graphql.schema.DataFetcher;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;

/** Fields that cache hits put out of step, and queries that are merely deep. */
class LoadHistoryTest {
  enum FetcherKind {
    BLOCKING,
    LOADER_FETCHER,
    EXECUTOR
  }

  private final BlogFixture blog = new BlogFixture();

  private static DataFetcher<?> newFetcher(FetcherKind kind, Loader<Integer, Row> loader) {
    return switch (kind) {
      case BLOCKING -> env -> loader.load(toNextId(getId(env)));
      case LOADER_FETCHER -> LoaderFetcher.of(loader, env -> toNextId(getId(env)));
      case EXECUTOR ->
          env ->
              CompletableFuture.supplyAsync(
                  () -> loader.load(toNextId(getId(env))),
                  BatchingInstrumentation.executor(Runnable::run));
    };
  }

  /** Scatters the IDs, so that each level repeats some keys of the earlier ones. */
  private static int toNextId(int id) {
    return (id * id * 31 + id * 17 + 5) % 499;
  }

  @ParameterizedTest
  @EnumSource
  void execute_someKeysCachedByEarlierLevels_makesOneCallPerLevel(FetcherKind kind) {
    GraphQL graphQl =
        blog.withInstrumentation(
                BlogFixture.newBuilder().forkFetchers(kind != FetcherKind.EXECUTOR).build())
            .withFetcher("Post.author", newFetcher(kind, blog.users))
            .withFetcher("Row.company", newFetcher(kind, blog.users))
            .withFetcher("Row.country", newFetcher(kind, blog.countries))
            .buildGraphQl();

    for (int i = 0; i < 10; i++) {
      blog.calls.clear();
      getData(graphQl.execute("{ posts { author { company { company { country { id } } } } } }"));

      assertThat(blog.calls)
          .map(call -> call.split(" ", 2)[0])
          .containsExactly("users", "users", "users", "countries");
    }
  }

  @ParameterizedTest
  @EnumSource
  void execute_fiftyLevels_logsNoLoopWarning(FetcherKind kind) {
    Loader<Integer, Row> chain =
        Loader.builder()
            .cache(false)
            .build(
                BatchFunction.positional(ids -> ids.stream().map(id -> new Row(id, "")).toList()));
    blog.withInstrumentation(
            BlogFixture.newBuilder().forkFetchers(kind != FetcherKind.EXECUTOR).build())
        .withFetcher("Row.company", newFetcher(kind, chain));
    var logger = (Logger) LoggerFactory.getLogger("dev.batten");
    var appender = new ListAppender<ILoggingEvent>();
    appender.start();
    logger.addAppender(appender);
    try {
      getData(
          blog.execute("{ post { author { " + "company { ".repeat(50) + "id" + " }".repeat(53)));
    } finally {
      logger.detachAppender(appender);
    }

    assertThat(chain.stats().calls()).isEqualTo(50);
    assertThat(appender.list)
        .map(ILoggingEvent::getFormattedMessage)
        .noneMatch(message -> message.contains(chain.name()));
  }
}
