package dev.batten.spring.internal.graphql;

import dev.batten.spring.internal.context.CaptureMode;
import graphql.ExecutionResult;
import graphql.GraphQLContext;
import graphql.execution.instrumentation.ChainedInstrumentation;
import graphql.execution.instrumentation.Instrumentation;
import graphql.execution.instrumentation.InstrumentationContext;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.SimpleInstrumentationContext;
import graphql.execution.instrumentation.parameters.InstrumentationCreateStateParameters;
import graphql.execution.instrumentation.parameters.InstrumentationExecuteOperationParameters;
import graphql.execution.instrumentation.parameters.InstrumentationFieldFetchParameters;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import graphql.schema.FieldCoordinates;
import graphql.schema.GraphQLTypeUtil;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Passes each field's fetcher through the operation's {@link OperationTasks}, inside the {@code
 * BatchingInstrumentation} that this class chains to. With an empty chain there is no scope, and
 * fetchers run as they do without Batten.
 */
final class OperationInstrumentation extends ChainedInstrumentation {

  private final Map<FieldCoordinates, FieldInfo> fields;
  private final CaptureMode captureMode;

  OperationInstrumentation(
      Map<FieldCoordinates, FieldInfo> fields,
      List<Instrumentation> batchingInstrumentations,
      CaptureMode captureMode) {
    super(batchingInstrumentations);
    this.fields = fields;
    this.captureMode = captureMode;
  }

  @Override
  public CompletableFuture<InstrumentationState> createStateAsync(
      InstrumentationCreateStateParameters parameters) {
    if (!getInstrumentations().isEmpty()) {
      parameters
          .getExecutionInput()
          .getGraphQLContext()
          .put(this, new OperationTasks(captureMode != CaptureMode.MINIMAL));
    }
    return captureMode.call(() -> super.createStateAsync(parameters));
  }

  private @Nullable OperationTasks findTasks(GraphQLContext context) {
    return context.get(this);
  }

  @Override
  public @Nullable InstrumentationContext<ExecutionResult> beginExecuteOperation(
      InstrumentationExecuteOperationParameters parameters, @Nullable InstrumentationState state) {
    InstrumentationContext<ExecutionResult> chained =
        SimpleInstrumentationContext.nonNullCtx(super.beginExecuteOperation(parameters, state));
    OperationTasks tasks = findTasks(parameters.getExecutionContext().getGraphQLContext());
    if (tasks == null) {
      return chained;
    }
    tasks.begin();
    return new InstrumentationContext<>() {
      @Override
      public void onDispatched() {
        chained.onDispatched();
        tasks.finishOnRequestThread();
      }

      @Override
      public void onCompleted(@Nullable ExecutionResult result, @Nullable Throwable failure) {
        chained.onCompleted(result, failure);
      }
    };
  }

  @Override
  public DataFetcher<?> instrumentDataFetcher(
      DataFetcher<?> fetcher,
      InstrumentationFieldFetchParameters parameters,
      @Nullable InstrumentationState state) {
    if (parameters.isTrivialDataFetcher()) {
      return super.instrumentDataFetcher(fetcher, parameters, state);
    }
    FieldInfo field = findField(parameters.getEnvironment());
    OperationTasks tasks = findTasks(parameters.getExecutionContext().getGraphQLContext());
    if (tasks == null) {
      return environment -> new FieldInvocation(field, null).call(fetcher, environment);
    }
    return tasks.wrapFetcher(
        field, fetcher, inner -> super.instrumentDataFetcher(inner, parameters, state));
  }

  private FieldInfo findField(DataFetchingEnvironment environment) {
    var coordinates =
        FieldCoordinates.coordinates(
            GraphQLTypeUtil.unwrapAll(environment.getParentType()).getName(),
            environment.getFieldDefinition().getName());
    return fields.getOrDefault(coordinates, FieldInfo.OTHER);
  }
}
