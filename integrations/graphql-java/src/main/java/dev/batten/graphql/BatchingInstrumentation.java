package dev.batten.graphql;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchScope;
import graphql.ExecutionInput;
import graphql.ExecutionResult;
import graphql.execution.ExecutionContext;
import graphql.execution.instrumentation.Instrumentation;
import graphql.execution.instrumentation.InstrumentationContext;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.SimpleInstrumentationContext;
import graphql.execution.instrumentation.parameters.InstrumentationCreateStateParameters;
import graphql.execution.instrumentation.parameters.InstrumentationExecuteOperationParameters;
import graphql.execution.instrumentation.parameters.InstrumentationExecutionParameters;
import graphql.execution.instrumentation.parameters.InstrumentationFieldCompleteParameters;
import graphql.execution.instrumentation.parameters.InstrumentationFieldFetchParameters;
import graphql.execution.instrumentation.parameters.InstrumentationReactiveResultsParameters;
import graphql.schema.DataFetcher;
import graphql.schema.GraphQLSchema;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Gives each GraphQL operation a {@link BatchScope} and runs its fetchers as tasks of it, so that
 * fetchers which call {@link dev.batten.Loader#load} batch across list items and sibling fields.
 *
 * {@snippet :
 * GraphQL graphQl =
 *     GraphQL.newGraphQL(schema).instrumentation(new BatchingInstrumentation()).build();
 * }
 *
 * <p>Fetchers run in parallel on virtual threads, except a {@link LoaderFetcher} and a {@link
 * graphql.TrivialDataFetcher}, which need none. Fetchers see the declared context of the thread
 * that started the execution, at every level. Each mutation root field and each subscription event
 * starts with an empty cache. An operation that is executed inside a scope shares that scope's
 * batches. {@link ExecutionInput#cancel()} stops the operation's fetchers.
 *
 * <p>An instance is immutable, and serves any number of concurrent executions.
 */
public final class BatchingInstrumentation implements Instrumentation {
  private final BatchScope.Options options;
  private final boolean trace;
  private final boolean forkFetchers;
  private final ScopedTypeResolvers typeResolvers = new ScopedTypeResolvers();

  /** Creates an instrumentation with the default options. */
  public BatchingInstrumentation() {
    this(builder());
  }

  private BatchingInstrumentation(Builder builder) {
    options = builder.options;
    trace = builder.trace;
    forkFetchers = builder.forkFetchers;
  }

  /** {@return a builder, for options other than the defaults} */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Returns an executor for a framework that uses {@link Builder#forkFetchers forkFetchers(false)}.
   * Called from a fetcher, it starts a task of that fetcher's scope. Unlike a task of {@link
   * BatchScope#fork}, this one runs even if the scope is cancelled, so its future always completes.
   *
   * @param otherwise runs the tasks that are submitted from anywhere else
   * @return the executor
   * @throws NullPointerException if {@code otherwise} is null
   */
  public static Executor executor(Executor otherwise) {
    requireNonNull(otherwise, "otherwise must not be null");
    return task ->
        (FieldFetch.UNFORKED.isBound() ? FieldFetch.UNFORKED.get() : otherwise).execute(task);
  }

  /** Opens the scope here because this is the one hook certain to run on the caller's thread. */
  @Override
  public InstrumentationState createState(InstrumentationCreateStateParameters parameters) {
    return new OperationState(options, trace, forkFetchers, parameters.getExecutionInput());
  }

  @Override
  public ExecutionInput instrumentExecutionInput(
      ExecutionInput input,
      InstrumentationExecutionParameters parameters,
      @Nullable InstrumentationState state) {
    return getOperation(state).installRegistry(input);
  }

  @Override
  public GraphQLSchema instrumentSchema(
      GraphQLSchema schema,
      InstrumentationExecutionParameters parameters,
      @Nullable InstrumentationState state) {
    return typeResolvers.wrapAll(schema);
  }

  @Override
  public InstrumentationContext<ExecutionResult> beginExecution(
      InstrumentationExecutionParameters parameters, @Nullable InstrumentationState state) {
    return SimpleInstrumentationContext.whenCompleted(getOperation(state)::onExecutionCompleted);
  }

  @Override
  public InstrumentationContext<ExecutionResult> beginExecuteOperation(
      InstrumentationExecuteOperationParameters parameters, @Nullable InstrumentationState state) {
    FetchScope scope = getOperation(state).beginOperation(parameters.getExecutionContext());
    return SimpleInstrumentationContext.whenDispatched(scope::endTraversal);
  }

  @Override
  public DataFetcher<?> instrumentDataFetcher(
      DataFetcher<?> fetcher,
      InstrumentationFieldFetchParameters parameters,
      @Nullable InstrumentationState state) {
    return getOperation(state).getScope(parameters.getExecutionContext()).wrap(fetcher, parameters);
  }

  /**
   * Starts a subscription event. Unlike {@code beginSubscribedFieldEvent}, this hook is given the
   * event's own execution context, by which its fields are recognised.
   */
  @Override
  public @Nullable InstrumentationContext<Object> beginFieldCompletion(
      InstrumentationFieldCompleteParameters parameters, @Nullable InstrumentationState state) {
    ExecutionContext context = parameters.getExecutionContext();
    return context.isSubscriptionOperation()
            && parameters.getExecutionStrategyParameters().getPath().getLevel() == 1
        ? getOperation(state).beginEvent(context)
        : null;
  }

  @Override
  public InstrumentationContext<Void> beginReactiveResults(
      InstrumentationReactiveResultsParameters parameters, @Nullable InstrumentationState state) {
    return SimpleInstrumentationContext.whenCompleted((_, _) -> getOperation(state).abortEvents());
  }

  @Override
  public CompletableFuture<ExecutionResult> instrumentExecutionResult(
      ExecutionResult result,
      InstrumentationExecutionParameters parameters,
      @Nullable InstrumentationState state) {
    return CompletableFuture.completedFuture(getOperation(state).completeResponse(result));
  }

  private static OperationState getOperation(@Nullable InstrumentationState state) {
    return (OperationState) requireNonNull(state, "state must be what createState returned");
  }

  /** Collects the options of a {@link BatchingInstrumentation}. Not thread-safe. */
  public static final class Builder {
    private BatchScope.Options options = BatchScope.options();
    private boolean trace;
    private boolean forkFetchers = true;

    private Builder() {}

    /**
     * Sets the options of each operation's scope: its window, timeout, identity and listeners.
     *
     * @param options the options, which must not be serial
     * @return this builder
     * @throws NullPointerException if {@code options} is null
     */
    public Builder options(BatchScope.Options options) {
      this.options = requireNonNull(options, "options must not be null; use BatchScope.options()");
      return this;
    }

    /**
     * Sets whether each response lists its batch calls under {@code extensions.batten}. The list
     * shows clients the loaders' names and timings, and no keys. Off by default.
     *
     * @param trace whether to list the calls
     * @return this builder
     */
    public Builder trace(boolean trace) {
      this.trace = trace;
      return this;
    }

    /**
     * Sets whether fetchers run as tasks of the scope, as they do by default. With {@code false} a
     * fetcher runs on the thread that calls it, as part of the scope. That suits a framework which
     * passes blocking work to an executor, if that is {@link #executor}. java-dataloader is then
     * left to graphql-java's own dispatch.
     *
     * @param forkFetchers whether each blocking fetcher gets a task
     * @return this builder
     */
    public Builder forkFetchers(boolean forkFetchers) {
      this.forkFetchers = forkFetchers;
      return this;
    }

    /** {@return an instrumentation with these options} */
    public BatchingInstrumentation build() {
      return new BatchingInstrumentation(this);
    }
  }
}
