package dev.batten.spring.dgs;

import static org.assertj.core.api.Assertions.assertThat;

import com.netflix.graphql.dgs.DgsComponent;
import com.netflix.graphql.dgs.DgsData;
import com.netflix.graphql.dgs.DgsDataFetchingEnvironment;
import com.netflix.graphql.dgs.DgsDataLoader;
import com.netflix.graphql.dgs.DgsDirective;
import com.netflix.graphql.dgs.DgsQuery;
import com.netflix.graphql.dgs.DgsQueryExecutor;
import dev.batten.BatchFunction;
import dev.batten.Loader;
import graphql.ExecutionResult;
import graphql.schema.DataFetcher;
import graphql.schema.GraphQLFieldDefinition;
import graphql.schema.idl.SchemaDirectiveWiring;
import graphql.schema.idl.SchemaDirectiveWiringEnvironment;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.dataloader.BatchLoader;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Import;

/** Runs a DGS application with the starter, and compares its responses in each mode. */
@Tag("extended")
class DgsTest {

  public record Show(int id) {}

  @EnableAutoConfiguration
  @Import({ShowFetchers.class, Ratings.class, MaskDirective.class})
  static class Application {}

  @DgsComponent
  static class ShowFetchers {
    private final Loader<Integer, String> titles =
        Loader.of(BatchFunction.positional(ids -> ids.stream().map(id -> "t" + id).toList()));

    @DgsQuery
    public List<Show> shows() {
      return List.of(new Show(1), new Show(2), new Show(3));
    }

    @DgsData(parentType = "Titled")
    public String title(DgsDataFetchingEnvironment environment) {
      return titles.load(environment.<Show>getSource().id());
    }

    @DgsData(parentType = "Show")
    public CompletableFuture<Integer> rating(DgsDataFetchingEnvironment environment) {
      return environment
          .<Integer, Integer>getDataLoader("ratings")
          .load(environment.<Show>getSource().id());
    }

    @DgsData(parentType = "Show")
    public String secret() {
      return "secret";
    }
  }

  /** Rates each show with the size of its batch. */
  @DgsDataLoader(name = "ratings")
  static class Ratings implements BatchLoader<Integer, Integer> {
    @Override
    public CompletionStage<List<Integer>> load(List<Integer> ids) {
      return CompletableFuture.completedFuture(Collections.nCopies(ids.size(), ids.size()));
    }
  }

  /** Masks strings only, so it misses a value that DGS's own executor has wrapped in a future. */
  @DgsDirective(name = "mask")
  static class MaskDirective implements SchemaDirectiveWiring {
    @Override
    public GraphQLFieldDefinition onField(
        SchemaDirectiveWiringEnvironment<GraphQLFieldDefinition> environment) {
      DataFetcher<?> original = environment.getFieldDataFetcher();
      return environment.setFieldDataFetcher(env -> {
        Object value = original.get(env);
        return value instanceof String ? "***" : value;
      });
    }
  }

  @ParameterizedTest(name = "{0}, virtual threads: {1}")
  @CsvSource({
    "batten.enabled=false, false, 3, ***",
    "batten.enabled=true, false, 3, ***",
    "batten.graphql.enabled=true, false, 1, ***",
    "batten.enabled=false, true, 3, secret",
    "batten.enabled=true, true, 3, secret",
    "batten.graphql.enabled=true, true, 1, secret"
  })
  void execute_eachMode_returnsSameDataAndBatchesIfEnabled(
      String property, boolean virtualThreads, long callCount, String secret) {
    try (var context =
        new SpringApplicationBuilder(Application.class)
            .web(WebApplicationType.NONE)
            .properties(
                property,
                "batten.window=1h",
                "batten.grace=1h",
                "dgs.graphql.virtualthreads.enabled=" + virtualThreads,
                "spring.main.banner-mode=off")
            .run()) {
      ExecutionResult result =
          context.getBean(DgsQueryExecutor.class).execute("{ shows { title rating secret } }");

      assertThat(result.getErrors()).isEmpty();
      assertThat(result.<Object>getData())
          .hasToString(
              "{shows=[{title=t1, %1$s}, {title=t2, %1$s}, {title=t3, %1$s}]}",
              "rating=3, secret=" + secret);
      assertThat(context.getBean(ShowFetchers.class).titles.stats().calls()).isEqualTo(callCount);
    }
  }
}
