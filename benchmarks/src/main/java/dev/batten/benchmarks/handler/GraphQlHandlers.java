package dev.batten.benchmarks.handler;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.batten.Loader;
import dev.batten.benchmarks.backend.Backend;
import dev.batten.benchmarks.workload.RequestHandler;
import dev.batten.benchmarks.workload.Workload;
import dev.batten.graphql.BatchingInstrumentation;
import dev.batten.graphql.LoaderFetcher;
import graphql.ExecutionInput;
import graphql.GraphQL;
import graphql.execution.preparsed.PreparsedDocumentEntry;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import graphql.schema.PropertyDataFetcher;
import graphql.schema.idl.RuntimeWiring;
import graphql.schema.idl.SchemaGenerator;
import graphql.schema.idl.SchemaParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.dataloader.DataLoaderRegistry;

/** One query, a list of items with a level of {@code next} per round, for each implementation. */
public final class GraphQlHandlers {
  private static final String SCHEMA =
      "type Query { items: [Node!]! } type Node { id: Int!, next: Node! }";

  private GraphQlHandlers() {}

  /** How graphql-java dispatches java-dataloader. */
  public enum DispatchStrategy {
    PER_LEVEL("per level"),
    CHAINING("chaining"),
    EXHAUSTED("exhausted");

    private final String label;

    DispatchStrategy(String label) {
      this.label = label;
    }

    public String getLabel() {
      return label;
    }

    public RequestHandler<Long> createHandler(Backend<Long> backend, Workload<Long> workload) {
      DataFetcher<?> nextFetcher =
          env -> requireNonNull(env.<Long, Long>getDataLoader("nodes")).load(getNodeId(env));
      return createQueryHandler(
          newEngineBuilder(nextFetcher),
          workload,
          input -> {
            input.dataLoaderRegistry(
                new DataLoaderRegistry()
                    .register("nodes", DataLoaderHandlers.createRequestLoader(backend)));
            GraphQL.unusualConfiguration(input)
                .dataloaderConfig()
                .enableDataLoaderChaining(this == CHAINING)
                .enableDataLoaderExhaustedDispatching(this == EXHAUSTED);
          });
    }
  }

  public static RequestHandler<Long> createBlocking(
      Backend<Long> backend, Workload<Long> workload) {
    Loader<Long, Long> loader = createLoader(backend, workload);
    return createBattenHandler(env -> loader.load(getNodeId(env)), workload);
  }

  public static RequestHandler<Long> createLoaderFetcher(
      Backend<Long> backend, Workload<Long> workload) {
    return createBattenHandler(
        LoaderFetcher.of(createLoader(backend, workload), GraphQlHandlers::getNodeId), workload);
  }

  /** Fetches each field on a virtual thread of its own, with one backend call per key. */
  public static RequestHandler<Long> createUnbatched(
      Backend<Long> backend, Workload<Long> workload) {
    DataFetcher<?> nextFetcher =
        env ->
            CompletableFuture.supplyAsync(
                () -> DataLoaderHandlers.fetchInOrder(backend, List.of(getNodeId(env))).getFirst(),
                Thread::startVirtualThread);
    return createQueryHandler(newEngineBuilder(nextFetcher), workload, _ -> {});
  }

  /** The loader is shared if the backend is a database, where merging saves round trips. */
  private static Loader<Long, Long> createLoader(Backend<Long> backend, Workload<Long> workload) {
    return workload.dataset().database().isPresent()
        ? Loader.builder().shared().build(backend)
        : Loader.of(backend);
  }

  private static RequestHandler<Long> createBattenHandler(
      DataFetcher<?> nextFetcher, Workload<Long> workload) {
    return createQueryHandler(
        newEngineBuilder(nextFetcher).instrumentation(new BatchingInstrumentation()),
        workload,
        _ -> {});
  }

  private static Long getNodeId(DataFetchingEnvironment env) {
    return requireNonNull(env.getSource());
  }

  /** The engine parses and validates the query once, as a server's would. */
  private static GraphQL.Builder newEngineBuilder(DataFetcher<?> nextFetcher) {
    DataFetcher<?> items = DataFetchingEnvironment::getRoot;
    var wiring =
        RuntimeWiring.newRuntimeWiring()
            .type("Query", type -> type.dataFetcher("items", items))
            .type(
                "Node",
                type ->
                    type.dataFetcher("id", PropertyDataFetcher.fetching(Long::intValue))
                        .dataFetcher("next", nextFetcher))
            .build();
    Map<String, PreparsedDocumentEntry> documents = new ConcurrentHashMap<>();
    return GraphQL.newGraphQL(
            new SchemaGenerator().makeExecutableSchema(new SchemaParser().parse(SCHEMA), wiring))
        .preparsedDocumentProvider((input, parse) ->
            completedFuture(documents.computeIfAbsent(input.getQuery(), _ -> parse.apply(input))));
  }

  private static RequestHandler<Long> createQueryHandler(
      GraphQL.Builder engine,
      Workload<Long> workload,
      Consumer<ExecutionInput.Builder> inputCustomizer) {
    GraphQL graphQl = engine.build();
    int levelCount = workload.roundCount();
    String query =
        "{ items { id " + "next { id ".repeat(levelCount) + "} ".repeat(levelCount) + "} }";
    return keys -> {
      var input = ExecutionInput.newExecutionInput(query).root(keys);
      inputCustomizer.accept(input);
      var result = graphQl.execute(input);
      if (!result.getErrors().isEmpty()) {
        throw new IllegalStateException("The query failed: " + result.getErrors().getFirst());
      }
      List<Long> leaves = new ArrayList<>(keys.size());
      for (Object item : (List<?>) getField(requireNonNull(result.getData()), "items")) {
        Object node = item;
        for (int level = 0; level < levelCount; level++) {
          node = getField(node, "next");
        }
        leaves.add(((Integer) getField(node, "id")).longValue());
      }
      return leaves;
    };
  }

  private static Object getField(Object node, String name) {
    return requireNonNull(((Map<?, ?>) node).get(name), name);
  }
}
