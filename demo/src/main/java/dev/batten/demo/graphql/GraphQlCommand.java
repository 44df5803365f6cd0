package dev.batten.demo.graphql;

import static java.util.Objects.requireNonNull;

import dev.batten.demo.DemoCommand;
import dev.batten.demo.DemoException;
import dev.batten.demo.WarmUpOption;
import dev.batten.demo.data.Database;
import dev.batten.demo.data.DatabaseOptions;
import dev.batten.demo.data.Loaders;
import dev.batten.demo.data.Measurement;
import graphql.ExceptionWhileDataFetching;
import graphql.ExecutionResult;
import graphql.GraphQL;
import graphql.GraphQLError;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Executes one query on each wiring of the schema, and compares the SQL that they send. */
@Command(
    name = "graphql",
    description = "Counts the queries behind a GraphQL request, with and without batching.")
public final class GraphQlCommand extends DemoCommand {
  private static final String QUERY =
      """
      {
        orders {
          id
          customer { name nation { name } }
          lines { quantity part { name } supplier { name } }
        }
      }
      """;

  @Mixin private DatabaseOptions databaseOptions = new DatabaseOptions();
  @Mixin private WarmUpOption warmUp = new WarmUpOption();

  @Override
  protected void run(PrintWriter out) throws Exception {
    try (Database db = databaseOptions.open()) {
      var api = new OrderApi(db.getDao(), Loaders.create(db.getDao()));
      out.printf("%s.%n%n%s%n", db.describe(), QUERY);
      out.printf("%-24s %8s %14s %9s%n", "", "queries", "keys per query", "time");
      Map<String, List<?>> expected =
          getData(measure("a query per field", api.buildNaive(), db, out));
      ExecutionResult blocking = measure("blocking fetchers", api.buildBlocking(), db, out);
      ExecutionResult loaderFetchers =
          measure("LoaderFetcher", api.buildWithLoaderFetchers(), db, out);
      if (!getData(blocking).equals(expected) || !getData(loaderFetchers).equals(expected)) {
        throw new DemoException("The three wirings returned different data");
      }

      out.printf("%nAll three returned the same data. The first order:%n");
      out.printf("  %s%n", requireNonNull(expected.get("orders")).getFirst());
      out.printf("%nThe trace in the blocking fetchers' response, extensions.batten.batches:%n");
      var trace =
          (Map<?, ?>) requireNonNull(requireNonNull(blocking.getExtensions()).get("batten"));
      ((List<?>) requireNonNull(trace.get("batches")))
          .forEach(batch -> out.printf("  %s%n", batch));
    }
  }

  private ExecutionResult measure(String name, GraphQL api, Database db, PrintWriter out)
      throws Exception {
    var run = Measurement.run(db, warmUp.getDuration(), () -> execute(api));
    out.printf(
        Locale.ROOT,
        "%-24s %,8d %14.1f %,6d ms%n",
        name,
        run.queries().size(),
        run.getKeysPerQuery(),
        run.elapsedMillis());
    return run.result();
  }

  private static ExecutionResult execute(GraphQL api) {
    ExecutionResult result = api.execute(QUERY);
    if (result.getErrors().isEmpty()) {
      return result;
    }
    GraphQLError error = result.getErrors().getFirst();
    throw new IllegalStateException(
        error.getMessage(),
        error instanceof ExceptionWhileDataFetching fetching ? fetching.getException() : null);
  }

  private static Map<String, List<?>> getData(ExecutionResult result) {
    return requireNonNull(result.getData());
  }
}
