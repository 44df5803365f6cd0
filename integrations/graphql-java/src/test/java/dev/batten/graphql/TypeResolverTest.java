package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.getData;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchFunction;
import dev.batten.Loader;
import graphql.GraphQL;
import graphql.schema.DataFetcher;
import graphql.schema.StaticDataFetcher;
import graphql.schema.TypeResolver;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TypeResolverTest {
  private static final List<Integer> IDS = IntStream.range(0, 100).boxed().toList();

  private final Loader<Integer, String> typeNames =
      Loader.builder()
          .requireScope()
          .build(BatchFunction.positional(ids -> ids.stream().map(_ -> "Row").toList()));
  private final TypeResolver resolver =
      env -> env.getSchema().getObjectType(typeNames.load(env.getObject()));
  private final BlogFixture blog = new BlogFixture().withShapeResolver(resolver);

  @ParameterizedTest(name = "forking fetchers: {0}")
  @ValueSource(booleans = {true, false})
  void load_whicheverThreadCompletesParent_isInScope(boolean fork) {
    blog.withInstrumentation(BlogFixture.newBuilder().forkFetchers(fork).build())
        .withFetcher("Query.shape", _ -> 1)
        .withFetcher("Query.shapes", new StaticDataFetcher(List.of(1)));
    GraphQL graphQl = blog.buildGraphQl();

    for (int i = 0; i < 100; i++) {
      assertThat(getData(graphQl.execute("{ shape { __typename } shapes { __typename } }")))
          .hasToString("{shape={__typename=Row}, shapes=[{__typename=Row}]}");
    }
    assertThat(typeNames.stats().calls()).isEqualTo(100);
  }

  @Test
  void load_keysLoadedByParentFetcher_makesOneCall() {
    DataFetcher<List<Integer>> results =
        _ -> {
          List<Integer> ids = search();
          typeNames.loadAll(ids); // one call; each resolver then hits the cache
          return ids;
        };
    blog.withFetcher("Query.shapes", results);

    assertThat((List<?>) getData(blog.execute("{ shapes { __typename } }")).get("shapes"))
        .hasSize(100);
    assertThat(typeNames.stats().calls()).isOne();
  }

  private static List<Integer> search() {
    return IDS;
  }
}
