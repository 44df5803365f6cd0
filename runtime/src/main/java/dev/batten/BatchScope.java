package dev.batten;

import dev.batten.internal.batch.ScopeDispatcher;
import dev.batten.internal.context.ScopedValueBridge;
import dev.batten.internal.context.ThreadLocalBridge;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.DefaultScopeConfig;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.ScopeConfig;
import dev.batten.internal.scope.ScopeRunner;
import dev.batten.internal.task.ForkedTask;
import dev.batten.internal.task.ParallelMap;
import dev.batten.internal.task.ScopeThreadFactory;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.Preconditions;
import dev.batten.internal.util.Strings;
import dev.batten.spi.ContextBridge;
import dev.batten.spi.ScopeHandle;
import java.time.Duration;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Gatherer;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One request: its threads, and the queues and caches of the loaders that they use. Queued keys are
 * dispatched at the checkpoint, when no thread of the scope can run.
 *
 * <p>A scope's threads are the one that opened it, the tasks of {@link #map} and {@link #fork}, the
 * threads of {@link #threadFactory}, and the subtasks of a {@code StructuredTaskScope} that any of
 * those opens. Tasks run in parallel, on virtual threads, under the declared context of the thread
 * that started them. What that thread did before happens-before the task, and the task
 * happens-before the return of its result.
 */
public final class BatchScope {
  private static final Options DEFAULT_OPTIONS = new Options(UnaryOperator.identity());

  private BatchScope() {}

  /**
   * Work with a result.
   *
   * @param <T> the result
   * @param <X> the checked exception that it may throw
   */
  @FunctionalInterface
  public interface Task<T extends @Nullable Object, X extends Exception>
      extends ScopedValue.CallableOp<T, X> {
    /**
     * Does the work.
     *
     * @return the result
     * @throws X if the work fails
     */
    @Override
    T call() throws X;
  }

  /**
   * Work with no result.
   *
   * @param <X> the checked exception that it may throw
   */
  @FunctionalInterface
  public interface Action<X extends Exception> {
    /**
     * Does the work.
     *
     * @throws X if the work fails
     */
    void run() throws X;
  }

  /**
   * Work on one item.
   *
   * @param <T> the item
   * @param <R> the result
   * @param <X> the checked exception that it may throw
   */
  @FunctionalInterface
  public interface Fn<T extends @Nullable Object, R extends @Nullable Object, X extends Exception> {
    /**
     * Does the work.
     *
     * @param item the item
     * @return its result
     * @throws X if the work fails
     */
    R apply(T item) throws X;
  }

  /**
   * Work on one item, with no result.
   *
   * @param <T> the item
   * @param <X> the checked exception that it may throw
   */
  @FunctionalInterface
  public interface ItemAction<T extends @Nullable Object, X extends Exception> {
    /**
     * Does the work.
     *
     * @param item the item
     * @throws X if the work fails
     */
    void accept(T item) throws X;
  }

  /**
   * Runs the body on the current thread, in a new scope, and returns once the scope's tasks and
   * batch calls have ended. If the body throws, or the thread is interrupted while it waits for
   * them, the scope is cancelled first. The failure of a fork that was never read is thrown here.
   *
   * @param <T> the result
   * @param <X> the body's checked exception
   * @param body the work
   * @return the body's result
   * @throws X if the body throws it
   */
  public static <T extends @Nullable Object, X extends Exception> T call(Task<T, X> body) throws X {
    return DEFAULT_OPTIONS.call(body);
  }

  /**
   * As {@link #call}, with no result.
   *
   * @param <X> the body's checked exception
   * @param body the work
   * @throws X if the body throws it
   */
  public static <X extends Exception> void run(Action<X> body) throws X {
    DEFAULT_OPTIONS.run(body);
  }

  /**
   * Applies the function to all items concurrently. It uses the current scope, or a new one if
   * there is none or the thread has since begun a transaction.
   *
   * <p>The first failure is rethrown itself, once the other items have been cancelled and have
   * ended. An item may share its thread with earlier ones. Beyond 20,000 live tasks in a scope,
   * items start as others end, or once all have been blocked for 5 seconds without a timeout.
   *
   * @param <T> the items
   * @param <R> the results
   * @param <X> the function's checked exception
   * @param items the items
   * @param function the work for one item
   * @return an unmodifiable list of the results, in the items' order
   * @throws X if the function throws it
   * @throws CancellationException if the thread is interrupted; its interrupt status stays set
   * @throws IllegalStateException if maps are nested over 1,000 deep, or over 16 deep in a scope
   *     with over 100,000 live tasks; or in a Spring transaction that no bridge propagates
   */
  public static <T extends @Nullable Object, R extends @Nullable Object, X extends Exception>
      List<R> map(Iterable<? extends T> items, Fn<T, R, X> function) throws X {
    return BatchScope.<T, R, X>map(items, function, function);
  }

  /** The class of {@code userFunction} tells whether a static initialiser may be the caller. */
  @SuppressWarnings({"unchecked", "NullAway"}) // Each item is a T.
  private static <T extends @Nullable Object, R extends @Nullable Object, X extends Exception>
      List<R> map(Iterable<? extends T> items, Fn<T, R, X> function, Object userFunction) throws X {
    Preconditions.requireNonNull(items, "items");
    Preconditions.requireNonNull(userFunction, "function");
    Participant participant = CurrentParticipant.get();
    if (participant == null || !participant.getScope().sharesTransaction()) {
      if (participant != null) {
        participant.getBridges().checkMayStartTasks();
      }
      return BatchScope.<List<R>, X>call(
          () -> BatchScope.<T, R, X>map(items, function, userFunction));
    }
    return ParallelMap.<R, X>map(
        participant, items, item -> function.apply((T) item), userFunction);
  }

  /**
   * As {@link #map}, for work with no result.
   *
   * @param <T> the items
   * @param <X> the action's checked exception
   * @param items the items
   * @param action the work for one item
   * @throws X if the action throws it
   */
  public static <T extends @Nullable Object, X extends Exception> void forEach(
      Iterable<? extends T> items, ItemAction<T, X> action) throws X {
    Preconditions.requireNonNull(action, "action");
    BatchScope.<T, Boolean, X>map(
        items,
        item -> {
          action.accept(item);
          return true;
        },
        action);
  }

  /** {@return whether the current thread is in a scope that has not ended} */
  public static boolean isActive() {
    Participant participant = CurrentParticipant.get();
    return participant != null && !participant.getScope().hasEnded();
  }

  /**
   * Starts a task in the current scope, which stays open until the task ends. In a transaction that
   * the scope was not opened in, the task runs immediately on the current thread.
   *
   * @param <T> the result
   * @param task the work
   * @return its pending result
   * @throws IllegalStateException outside a scope
   */
  public static <T extends @Nullable Object> Pending<T> fork(Task<T, ?> task) {
    return ForkedTask.start(requireParticipant("fork"), Preconditions.requireNonNull(task, "task"));
  }

  /**
   * Maps a stream as {@link #map} does, one chunk at a time and in order. Each chunk has a scope of
   * its own, so memory does not grow with the stream. No chunk starts after the downstream has
   * stopped.
   *
   * @param <T> the stream's elements
   * @param <R> the results
   * @param chunkSize the elements that are mapped concurrently
   * @param function the work for one element
   * @return a gatherer for {@link Stream#gather}
   * @throws IllegalArgumentException if {@code chunkSize} is not positive
   */
  public static <T extends @Nullable Object, R extends @Nullable Object> Gatherer<T, ?, R> mapping(
      int chunkSize, Function<T, R> function) {
    Preconditions.requirePositive(chunkSize, "chunkSize");
    Preconditions.requireNonNull(function, "function");
    return Gatherers.<T>windowFixed(chunkSize)
        .andThen(
            Gatherer.<List<T>, R>ofSequential((_, items, downstream) ->
                !downstream.isRejecting()
                    && mapChunk(items, function).stream().allMatch(downstream::push)));
  }

  private static <T extends @Nullable Object, R extends @Nullable Object> List<R> mapChunk(
      List<T> items, Function<T, R> function) {
    return call(() -> BatchScope.<T, R, RuntimeException>map(items, function::apply, function));
  }

  /**
   * Provides virtual threads that belong to the current scope, for a {@code StructuredTaskScope} or
   * a thread-per-task executor. They are registered at creation, so the checkpoint is exact, and
   * they get the declared context of the thread that creates them. Join them before the scope ends.
   *
   * @return a thread factory
   * @throws IllegalStateException outside a scope, in a serial one, or in a transaction
   */
  public static ThreadFactory threadFactory() {
    return new ScopeThreadFactory(requireParticipant("threadFactory"));
  }

  private static Participant requireParticipant(String methodName) {
    Participant participant = CurrentParticipant.get();
    if (participant == null) {
      throw new IllegalStateException(
          "BatchScope.%s requires a scope, but %s has none. Call it inside BatchScope.call or run."
              .formatted(
                  methodName, Strings.escapeControlCharacters(Thread.currentThread().toString())));
    }
    return participant;
  }

  /** {@return options with nothing set} */
  public static Options options() {
    return DEFAULT_OPTIONS;
  }

  /**
   * A scope's options: immutable and reusable. What is not set is inherited from the enclosing
   * scope, or else is the default.
   */
  public static final class Options {
    private final UnaryOperator<ScopeConfig> changes;

    private Options(UnaryOperator<ScopeConfig> changes) {
      this.changes = changes;
    }

    private Options withScheduling(UnaryOperator<ScopeConfig.Scheduling> change) {
      return with(config -> config.withScheduling(change.apply(config.scheduling())));
    }

    private Options with(UnaryOperator<ScopeConfig> change) {
      return new Options(config -> change.apply(changes.apply(config)));
    }

    /**
     * Sets the longest that a load waits for the flush, whatever the other threads do. The default
     * is 100 ms. A serial scope has no window.
     *
     * @param window the longest wait
     * @return new options
     * @throws IllegalArgumentException if {@code window} is negative
     */
    public Options window(Duration window) {
      long nanos = Preconditions.toNonNegativeNanos(window, "window");
      return withScheduling(scheduling -> scheduling.withWindow(nanos));
    }

    /**
     * Sets how long threads that are blocked outside Batten delay the flush while no thread runs.
     * The default is 1 ms. A scope doubles it, up to the window, each time that it proves too
     * short.
     *
     * @param grace the grace period
     * @return new options
     * @throws IllegalArgumentException if {@code grace} is negative
     */
    public Options grace(Duration grace) {
      long nanos = Preconditions.toNonNegativeNanos(grace, "grace");
      return withScheduling(scheduling -> scheduling.withGrace(nanos));
    }

    /**
     * Cancels the scope after a time: its loads fail, its body and tasks are interrupted unless it
     * is serial, and it throws {@link BatchTimeoutException} once they have ended. Calls that have
     * started run to their end, and are waited for only in a serial scope.
     *
     * @param timeout the scope's longest lifetime
     * @return new options
     * @throws IllegalArgumentException if {@code timeout} is not positive
     */
    public Options timeout(Duration timeout) {
      long nanos = Preconditions.toPositiveNanos(timeout, "timeout");
      return withScheduling(scheduling -> scheduling.withTimeout(nanos));
    }

    /**
     * Runs the body, the tasks and the batch calls one at a time, in FIFO order, switching only
     * where one waits in Batten. They can then share state that is not thread-safe, and Batten
     * interrupts none of them.
     *
     * @return new options
     */
    public Options serial() {
      return withScheduling(scheduling -> scheduling.withSerial(true));
    }

    /**
     * Limits the tasks of {@code map} and {@code fork} that run at a time, for work that uses a
     * scarce resource such as a connection. A task does not count while it is parked in Batten, so
     * batches stay as large as without the limit. There is no limit by default.
     *
     * @param taskCount the maximum
     * @return new options
     * @throws IllegalArgumentException if {@code taskCount} is not positive
     */
    public Options maxConcurrentTasks(int taskCount) {
      Preconditions.requirePositive(taskCount, "maxConcurrentTasks");
      return withScheduling(scheduling -> scheduling.withMaxConcurrentTasks(taskCount));
    }

    /**
     * Declares an identity, such as a tenant. Tasks and batch calls get its value, and loads under
     * unequal values share no batch and no cache entry.
     *
     * @param identity the variable that holds it
     * @return new options
     */
    public Options propagate(ThreadLocal<?> identity) {
      return propagate(new ThreadLocalBridge<>(Preconditions.requireNonNull(identity, "identity")));
    }

    /**
     * As {@link #propagate(ThreadLocal)}, for a scoped value.
     *
     * @param identity the variable that holds it
     * @return new options
     */
    public Options propagate(ScopedValue<?> identity) {
      return propagate(new ScopedValueBridge<>(Preconditions.requireNonNull(identity, "identity")));
    }

    /**
     * Declares a kind of context. Bridges are installed in the order of their declaration, after
     * those that {@link ServiceLoader} finds. Equal bridges count once.
     *
     * @param bridge propagates the context
     * @return new options
     */
    public Options propagate(ContextBridge bridge) {
      Preconditions.requireNonNull(bridge, "bridge");
      return with(config -> config.withBridges(config.bridges().with(bridge)));
    }

    /**
     * Adds a listener for the scope's loads and calls.
     *
     * @param listener the listener
     * @return new options
     */
    public Options listener(BatchListener listener) {
      Preconditions.requireNonNull(listener, "listener");
      return with(config -> config.withListener(listener, listener instanceof Trace.Recorder));
    }

    Options platform(Platform platform) {
      return with(config -> config.withPlatform(platform));
    }

    /**
     * As {@link BatchScope#call}, with these options.
     *
     * @param <T> the result
     * @param <X> the body's checked exception
     * @param body the work
     * @return the body's result
     * @throws X if the body throws it
     */
    public <T extends @Nullable Object, X extends Exception> T call(Task<T, X> body) throws X {
      return ScopeRunner.<T, X>call(
          changes, ScopeDispatcher::new, Preconditions.requireNonNull(body, "body"));
    }

    /**
     * As {@link BatchScope#run}, with these options.
     *
     * @param <X> the body's checked exception
     * @param body the work
     * @throws X if the body throws it
     */
    public <X extends Exception> void run(Action<X> body) throws X {
      Preconditions.requireNonNull(body, "body");
      this.<Boolean, X>call(() -> {
        body.run();
        return true;
      });
    }

    /**
     * As {@link BatchScope#map}, always in a new scope with these options.
     *
     * @param <T> the items
     * @param <R> the results
     * @param <X> the function's checked exception
     * @param items the items
     * @param function the work for one item
     * @return an unmodifiable list of the results, in the items' order
     * @throws X if the function throws it
     */
    public <T extends @Nullable Object, R extends @Nullable Object, X extends Exception>
        List<R> map(Iterable<? extends T> items, Fn<T, R, X> function) throws X {
      return this.<List<R>, X>call(() -> BatchScope.<T, R, X>map(items, function));
    }

    /**
     * As {@link BatchScope#forEach}, always in a new scope with these options.
     *
     * @param <T> the items
     * @param <X> the action's checked exception
     * @param items the items
     * @param action the work for one item
     * @throws X if the action throws it
     */
    public <T extends @Nullable Object, X extends Exception> void forEach(
        Iterable<? extends T> items, ItemAction<T, X> action) throws X {
      this.<X>run(() -> BatchScope.<T, X>forEach(items, action));
    }

    /**
     * For frameworks: opens a scope that has no body.
     *
     * @return a handle, which the caller must close
     * @throws IllegalStateException if the options are {@linkplain #serial serial}
     */
    public ScopeHandle open() {
      return DefaultScopeHandle.open(changes, false);
    }

    /**
     * As {@link #open}, but shares the batches and caches of the current scope, if that is parallel
     * and already has these options' bridges, listeners and timeout, and neither has a task limit.
     * Closing or cancelling such a handle affects only its own tasks. While it is open, the current
     * thread can block on a future without delaying the flush.
     *
     * @return a handle, which the caller must close
     * @throws IllegalStateException if the options are {@linkplain #serial serial}
     */
    public ScopeHandle openOrJoin() {
      return DefaultScopeHandle.open(changes, true);
    }

    /**
     * For frameworks: makes these options the default of every later outermost scope and scopeless
     * load, replacing any that were installed earlier.
     *
     * @return an action that uninstalls them
     */
    public Runnable installAsDefault() {
      return DefaultScopeConfig.install(changes);
    }
  }
}
