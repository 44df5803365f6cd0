package dev.batten.graphql;

import static dev.batten.graphql.BlogFixture.getData;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Loader;
import graphql.GraphQL;
import graphql.schema.DataFetcher;
import graphql.schema.GraphQLSchema;
import graphql.schema.idl.RuntimeWiring;
import graphql.schema.idl.SchemaGenerator;
import graphql.schema.idl.SchemaParser;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Runs the examples of docs/graphql-java.md. */
class GuideExamplesTest {
  private static final ScopedValue<String> TENANT = ScopedValue.newInstance();
  private static final String QUERY = "{ posts { author { name } } }";

  public record Post(long authorId) {}

  public record User(String name) {}

  private final List<List<Long>> queries = new CopyOnWriteArrayList<>();

  private Map<Long, User> findUsers(List<Long> ids) {
    queries.add(ids);
    return ids.stream().collect(toMap(id -> id, id -> new User(TENANT.orElse("user") + " " + id)));
  }

  private static GraphQLSchema schema(DataFetcher<?> author) {
    String types =
        "type Query { posts: [Post] } type Post { author: User } type User { name: String }";
    RuntimeWiring wiring =
        RuntimeWiring.newRuntimeWiring()
            .type(
                "Query", type -> type.dataFetcher("posts", _ -> List.of(new Post(1), new Post(1))))
            .type("Post", type -> type.dataFetcher("author", author))
            .build();
    return new SchemaGenerator().makeExecutableSchema(new SchemaParser().parse(types), wiring);
  }

  @Test
  void execute_defaultInstrumentation_batches() {
    Loader<Long, User> users = Loader.of(ids -> findUsers(ids));
    DataFetcher<User> author = env -> users.load(env.<Post>getSource().authorId());

    GraphQL graphQl =
        GraphQL.newGraphQL(schema(author)).instrumentation(new BatchingInstrumentation()).build();

    assertThat(getData(graphQl.execute(QUERY)))
        .hasToString("{posts=[{author={name=user 1}}, {author={name=user 1}}]}");
    assertThat(queries).containsExactly(List.of(1L));
  }

  @Test
  void loaderFetcher_propagatedTenant_loadsUnderIt() {
    Loader<Long, User> users = Loader.of(this::findUsers);
    DataFetcher<?> author = LoaderFetcher.of(users, env -> env.<Post>getSource().authorId());
    BatchingInstrumentation batching =
        BatchingInstrumentation.builder()
            .options(BatchScope.options().propagate(TENANT).timeout(Duration.ofSeconds(30)))
            .trace(true)
            .build();
    GraphQL graphQl = GraphQL.newGraphQL(schema(author)).instrumentation(batching).build();

    var result = ScopedValue.where(TENANT, "acme").call(() -> graphQl.execute(QUERY));

    assertThat(getData(result).toString()).contains("acme 1");
    assertThat(result.getExtensions()).containsKey("batten");
  }
}
