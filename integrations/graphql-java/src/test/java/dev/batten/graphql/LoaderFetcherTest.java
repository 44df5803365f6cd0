package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.THREE_LEVELS;
import static dev.batten.graphql.BlogFixture.getData;
import static dev.batten.graphql.BlogFixture.getId;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.Loader;
import graphql.GraphQL;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetcherFactories;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

class LoaderFetcherTest {
  private final BlogFixture blog = new BlogFixture().withLoaderFetchers();

  @RepeatedTest(10)
  void execute_hundredItemsThreeLevels_makesThreeCalls() {
    blog.assertThreeCalls(blog.execute(THREE_LEVELS));
  }

  @Test
  void execute_oneLevel_usesOneThread() {
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    blog.withFetcher(
        "Row.company",
        LoaderFetcher.of(
            blog.companies,
            env -> {
              threads.add(Thread.currentThread());
              return getId(env);
            }));

    blog.assertThreeCalls(blog.execute(THREE_LEVELS));
    assertThat(threads).hasSize(1);
  }

  @Test
  void execute_besideBlockingFetcher_sharesCall() {
    getData(blog.execute("{ posts { author { id } editor { id } } }"));

    assertThat(blog.calls).containsExactly("users 200");
  }

  @Test
  void execute_cachedKey_makesNoCall() {
    blog.withFetcher("Row.company", LoaderFetcher.of(blog.users, BlogFixture::getId));

    assertThat(getData(blog.execute("{ post { author { company { name } } } }")))
        .hasToString("{post={author={company={name=user 0}}}}");
    assertThat(blog.calls).containsExactly("users 1");
  }

  @Test
  void execute_nullOrAbsentKey_givesNull() {
    blog.withFetcher("Query.a", LoaderFetcher.of(blog.users, _ -> null));
    blog.withFetcher("Query.b", LoaderFetcher.of(blog.users, _ -> -1));

    assertThat(getData(blog.execute("{ a { id } b { id } }"))).hasToString("{a=null, b=null}");
    assertThat(blog.calls).containsExactly("users 1");
  }

  @Test
  void handler_keyFunctionThrows_getsSameException() {
    var failure = new IllegalArgumentException("bad id");
    blog.withFetcher(
        "Query.a",
        LoaderFetcher.of(
            blog.users,
            _ -> {
              throw failure;
            }));

    blog.execute("{ a { id } }");

    assertThat(blog.handledExceptions).containsExactly(failure);
  }

  @Test
  void execute_keyFunctionLoads_doesNotWaitForOwnTraversal() {
    Loader<Integer, BlogFixture.Row> companies = blog.companies;
    blog.withFetcher("Query.a", LoaderFetcher.of(companies, _ -> blog.users.load(3).id()));

    assertThat(getData(blog.execute("{ a { name } }")))
        .containsEntry("a", Map.of("name", "company 3"));
  }

  @Test
  void execute_wrappedByAnotherFetcher_batches() {
    DataFetcher<?> author = LoaderFetcher.of(blog.users, BlogFixture::getId);
    blog.withFetcher(
        "Post.author", DataFetcherFactories.wrapDataFetcher(author, (_, value) -> value));

    blog.assertThreeCalls(blog.execute(THREE_LEVELS));
  }

  @Test
  void execute_withoutInstrumentation_loadsEachKey() {
    var result = GraphQL.newGraphQL(blog.buildSchema()).build().execute(THREE_LEVELS);

    assertThat(getData(result)).containsEntry("posts", BlogFixture.getExpectedAuthors());
    assertThat(blog.calls).hasSize(300);
  }
}
