package dev.batten.graphql;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchScope;
import dev.batten.spi.ScopeHandle;
import graphql.ExecutionInput;
import graphql.ExecutionResult;
import graphql.execution.ExecutionContext;
import graphql.execution.instrumentation.InstrumentationContext;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.incremental.IncrementalExecutionResult;
import graphql.incremental.IncrementalExecutionResultImpl;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.dataloader.DataLoaderRegistry;
import org.jspecify.annotations.Nullable;

/**
 * The scopes of one execution and their lifetimes. The root scope lasts until the last response,
 * deferred ones included. Subscription events can overlap, so each has a scope of its own, and
 * nothing is open between them.
 */
final class OperationState implements InstrumentationState {
  private final ExecutionInput input;
  private final boolean forkFetchers;
  private final @Nullable ResponseTrace trace;
  private final BatchScope.Options options;
  private final Thread callerThread = Thread.currentThread();

  /** Has the caller's context. It becomes the root scope, unless the operation joins another. */
  private final ScopeHandle handle;

  /** The events being executed. The engine creates a context for each, compared by identity. */
  private final Map<ExecutionContext, FetchScope> events = new ConcurrentHashMap<>();

  // These three are written before any field is fetched.
  private @Nullable FetchScope root;
  private boolean subscription;
  private @Nullable CheckpointRegistry dataLoaders;

  OperationState(
      BatchScope.Options options, boolean traced, boolean forkFetchers, ExecutionInput input) {
    this.input = input;
    this.forkFetchers = forkFetchers;
    this.trace = traced ? new ResponseTrace() : null;
    this.options = trace == null ? options : options.listener(trace);
    this.handle = this.options.open();
  }

  /** Returns the input with a view of its java-dataloader registry, if one is needed. */
  ExecutionInput installRegistry(ExecutionInput original) {
    dataLoaders = newRegistryView(original.getDataLoaderRegistry());
    CheckpointRegistry view = dataLoaders;
    return view == null
        ? original
        : original.transform(builder -> builder.dataLoaderRegistry(view));
  }

  private @Nullable CheckpointRegistry newRegistryView(DataLoaderRegistry registry) {
    return forkFetchers && CheckpointRegistry.isNeededFor(registry)
        ? new CheckpointRegistry(registry, this::findOpenScope)
        : null;
  }

  /** Creates the root scope and begins its first traversal. */
  FetchScope beginOperation(ExecutionContext context) {
    subscription = context.isSubscriptionOperation();
    context.getGraphQLContext().put(OperationState.class, this);
    if (dataLoaders != null && dataLoaders.equals(context.getDataLoaderRegistry())) {
      dataLoaders.configureEngine(context);
    } else { // A later instrumentation may have replaced the registry.
      dataLoaders = newRegistryView(context.getDataLoaderRegistry());
    }
    FetchScope scope = new FetchScope(this, selectRootHandle(context));
    root = scope;
    scope.beginTraversal();
    return scope;
  }

  /**
   * Joins the caller's scope if there is one. That scope then waits for this operation, so an
   * operation whose end depends on a subscriber does not join.
   */
  private ScopeHandle selectRootHandle(ExecutionContext context) {
    if (subscription
        || context.hasIncrementalSupport()
        || !callerThread.equals(Thread.currentThread())
        || !BatchScope.isActive()) {
      return handle;
    }
    handle.close();
    return options.openOrJoin();
  }

  FetchScope getScope(ExecutionContext context) {
    FetchScope event = subscription ? events.get(context) : null;
    return event != null ? event : requireNonNull(root);
  }

  private FetchScope findOpenScope() {
    return events.values().stream().findAny().orElseGet(() -> requireNonNull(root));
  }

  @Nullable FetchScope findScopeTraversedByCurrentThread() {
    if (root != null && root.isTraversedByCurrentThread()) {
      return root;
    }
    return events.values().stream()
        .filter(FetchScope::isTraversedByCurrentThread)
        .findAny()
        .orElse(null);
  }

  boolean forksFetchers() {
    return forkFetchers;
  }

  boolean isSubscription() {
    return subscription;
  }

  boolean isCancelled() {
    return input.isCancelled();
  }

  /** Returns the view of the java-dataloader registry, or null if the execution needs none. */
  @Nullable CheckpointRegistry getDataLoaders() {
    return dataLoaders;
  }

  InstrumentationContext<Object> beginEvent(ExecutionContext event) {
    FetchScope scope = new FetchScope(this, handle.openAnother());
    events.put(event, scope);
    scope.beginTraversal();
    return new InstrumentationContext<>() {
      @Override
      public void onDispatched() {
        scope.endTraversal();
      }

      @Override
      public void onCompleted(@Nullable Object result, @Nullable Throwable failure) {
        events.remove(event);
        scope.close();
      }
    };
  }

  /**
   * Ends the events that are still open when the stream ends. These include an event whose
   * traversal threw, which the engine reports in no other way.
   */
  void abortEvents() {
    events.values().forEach(FetchScope::abort);
    events.clear();
  }

  /** Ends the root scope, unless deferred results will use it. */
  void onExecutionCompleted(@Nullable ExecutionResult result, @Nullable Throwable failure) {
    if (root == null) {
      handle.close();
    } else if (failure != null) {
      root.abort();
    } else if (result instanceof IncrementalExecutionResult) {
      root.endTraversal();
      root.allowCollection();
    } else {
      root.close();
    }
  }

  /** Returns the response to send: the operation's first, or an event's. */
  ExecutionResult completeResponse(ExecutionResult result) {
    ExecutionResult response = trace == null ? result : trace.addTo(result);
    if (root != null && response instanceof IncrementalExecutionResult incremental) {
      var deferred = new DeferredResults(incremental.getIncrementalItemPublisher(), root, trace);
      return IncrementalExecutionResultImpl.fromIncrementalExecutionResult(incremental)
          .incrementalItemPublisher(deferred)
          .build();
    }
    // The engine skips the completion of an execution that an instrumentation has aborted.
    onExecutionCompleted(response, null);
    return response;
  }
}
