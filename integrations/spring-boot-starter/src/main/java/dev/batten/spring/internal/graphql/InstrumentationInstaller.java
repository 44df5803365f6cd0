package dev.batten.spring.internal.graphql;

import dev.batten.graphql.BatchingInstrumentation;
import dev.batten.spring.internal.context.CaptureMode;
import graphql.GraphQL;
import graphql.execution.instrumentation.ChainedInstrumentation;
import graphql.execution.instrumentation.Instrumentation;
import graphql.schema.FieldCoordinates;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Appends an {@link OperationInstrumentation} to a GraphQL engine's instrumentations. As the last,
 * it wraps all others, so they run inside a field's task and see its value instead of a future.
 */
public final class InstrumentationInstaller implements Consumer<GraphQL.Builder> {

  private final FieldCatalog catalog;

  /** Creates an installer for the schema that the catalog describes. */
  public InstrumentationInstaller(FieldCatalog catalog) {
    this.catalog = catalog;
  }

  @Override
  public void accept(GraphQL.Builder builder) {
    GraphQL engine = builder.build();
    List<Instrumentation> instrumentations =
        new ArrayList<>(
            engine.getInstrumentation() instanceof ChainedInstrumentation chain
                ? chain.getInstrumentations()
                : List.of(engine.getInstrumentation()));
    List<Instrumentation> declared =
        instrumentations.stream().filter(BatchingInstrumentation.class::isInstance).toList();
    instrumentations.removeAll(declared);
    instrumentations.add(
        newInstrumentation(catalog.classifyFields(engine.getGraphQLSchema()), declared));
    builder.instrumentation(new ChainedInstrumentation(instrumentations));
  }

  /** Opens a scope per operation only if some field can run as a task. */
  private Instrumentation newInstrumentation(
      Map<FieldCoordinates, FieldInfo> fields, List<Instrumentation> declared) {
    if (!declared.isEmpty()) {
      return new OperationInstrumentation(fields, declared, CaptureMode.DEFAULT);
    }
    List<Instrumentation> batching =
        List.of(BatchingInstrumentation.builder().forkFetchers(false).build());
    if (fields.values().stream().anyMatch(FieldInfo::requestsBatching)) {
      return new OperationInstrumentation(fields, batching, CaptureMode.WITHOUT_TENANT_CHECK);
    }
    return new OperationInstrumentation(
        fields, catalog.hasReplaceableExecutor() ? batching : List.of(), CaptureMode.MINIMAL);
  }
}
