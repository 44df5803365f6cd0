package dev.batten;

import dev.batten.internal.util.Preconditions;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Collects writes, one item at a time, into batches. Unlike a {@link Loader} it keeps repeated
 * items, caches nothing, and never passes an item to its function twice.
 *
 * {@snippet :
 * Batcher<Event, Long> inserts = Batcher.of(events -> repository.insertAll(events));
 * List<Long> ids = BatchScope.map(events, inserts::submit);
 * }
 *
 * <p>Items are batched where a loader's keys would be, and {@link #submit} throws what a load does.
 * If a call fails, each of its items fails. After a timeout, an interrupt or a cancellation the
 * item may or may not have been written.
 *
 * @param <T> the items
 * @param <R> the result for one item
 */
public final class Batcher<T, R extends @Nullable Object> {
  /** A key that equals no other, so that no two submissions are merged. */
  private static final class Submission<T> {
    private final T item;

    Submission(T item) {
      this.item = item;
    }
  }

  private final Loader<Submission<T>, Object> loader;

  private Batcher(Loader<Submission<T>, Object> loader) {
    this.loader = loader;
  }

  /**
   * Creates a batcher with the default options.
   *
   * @param <T> the items
   * @param <R> the result for one item
   * @param function writes the items, and returns one result for each, in the same order
   * @return a new batcher
   */
  public static <T, R extends @Nullable Object> Batcher<T, R> of(
      BatchFunction.Query<T, ? extends List<? extends R>> function) {
    return builder().build(function);
  }

  /** {@return a new builder with the default options} */
  public static Builder<Object> builder() {
    return new Builder<>();
  }

  /**
   * Adds an item to the current batch, and parks until that has been written.
   *
   * @param item the item
   * @return the function's result for it
   */
  @SuppressWarnings({"unchecked", "NullAway"}) // Null only if the function returned it as an R.
  public R submit(T item) {
    return (R)
        loader.find(new Submission<>(Preconditions.requireNonNull(item, "item"))).orElse(null);
  }

  /** {@return the statistics since the batcher was built, in which each item counts as a key} */
  public LoaderStats stats() {
    return loader.stats();
  }

  /** {@return the name that messages, metrics and traces use} */
  public String name() {
    return loader.name();
  }

  @Override
  public String toString() {
    return loader.toString();
  }

  /**
   * Sets a batcher's options, which mean and reject what those of {@link Loader.Builder} do. It is
   * not thread-safe.
   *
   * @param <T> the most general item type of the batchers that it builds
   */
  public static final class Builder<T> {
    private final Loader.Builder<Object, Object> delegate = Loader.builder().forWrites();

    private Builder() {}

    /**
     * Names the batcher.
     *
     * @param name the name for messages, metrics and traces
     * @return this builder
     */
    public Builder<T> name(String name) {
      delegate.name(name);
      return this;
    }

    /**
     * Limits the items in one call. The default is 1,000.
     *
     * @param itemCount the maximum
     * @return this builder
     */
    public Builder<T> maxBatchSize(int itemCount) {
      delegate.maxBatchSize(itemCount);
      return this;
    }

    /**
     * Limits the sum of the items' weights in one call.
     *
     * @param <T1> the items
     * @param weight the maximum
     * @param weigher returns an item's weight, which must not be negative
     * @return this builder
     */
    @SuppressWarnings("unchecked")
    public <T1 extends T> Builder<T1> maxBatchWeight(
        long weight, ToLongFunction<? super T1> weigher) {
      Preconditions.requireNonNull(weigher, "weigher");
      delegate.maxBatchWeight(
          weight, (Submission<T1> submission) -> weigher.applyAsLong(submission.item));
      return (Builder<T1>) this;
    }

    /**
     * Puts items in the same call only if the function maps them to equal values.
     *
     * @param <T1> the items
     * @param function maps an item to its group
     * @return this builder
     */
    @SuppressWarnings("unchecked")
    public <T1 extends T> Builder<T1> splitBy(Function<? super T1, ?> function) {
      Preconditions.requireNonNull(function, "splitBy");
      delegate.splitBy((Submission<T1> submission) -> function.apply(submission.item));
      return (Builder<T1>) this;
    }

    /**
     * Limits the calls in flight, across scopes.
     *
     * @param callCount the maximum
     * @return this builder
     */
    public Builder<T> maxConcurrentCalls(int callCount) {
      delegate.maxConcurrentCalls(callCount);
      return this;
    }

    /**
     * Limits the calls that start in any interval of the given length, across scopes.
     *
     * @param callCount the maximum
     * @param period the length of the interval
     * @return this builder
     */
    public Builder<T> rateLimit(int callCount, Duration period) {
      delegate.rateLimit(callCount, period);
      return this;
    }

    /**
     * Delays a batch that is not full.
     *
     * @param linger the time from a batch's first item to its dispatch
     * @return this builder
     */
    public Builder<T> linger(Duration linger) {
      delegate.linger(linger);
      return this;
    }

    /**
     * Limits the items that wait for a call, across scopes.
     *
     * @param itemCount the maximum
     * @return this builder
     */
    public Builder<T> maxQueuedKeys(int itemCount) {
      delegate.maxQueuedKeys(itemCount);
      return this;
    }

    /**
     * Limits how long {@link Batcher#submit} waits. A call that has started still runs to its end.
     *
     * @param timeout the longest wait
     * @return this builder
     */
    public Builder<T> timeout(Duration timeout) {
      delegate.timeout(timeout);
      return this;
    }

    /**
     * Merges the batches of different scopes and of callers with no scope. A failed call is not
     * retried, so one caller's bad item fails the other callers' items in that call.
     *
     * @return this builder
     */
    public Builder<T> shared() {
      delegate.shared();
      return this;
    }

    /**
     * Batches items across identities. The function then runs under none.
     *
     * @return this builder
     */
    public Builder<T> ignoreIdentity() {
      delegate.ignoreIdentity();
      return this;
    }

    /**
     * Batches items also from a transaction that a task has begun. They are written outside it.
     *
     * @return this builder
     */
    public Builder<T> ignoreTransaction() {
      delegate.ignoreTransaction();
      return this;
    }

    /**
     * Makes a submission outside any scope throw {@link IllegalStateException}.
     *
     * @return this builder
     */
    public Builder<T> requireScope() {
      delegate.requireScope();
      return this;
    }

    /**
     * Creates a batcher with these options.
     *
     * @param <T1> the items
     * @param <R> the result for one item
     * @param function writes the items, and returns one result for each, in the same order
     * @return a new batcher
     */
    public <T1 extends T, R extends @Nullable Object> Batcher<T1, R> build(
        BatchFunction.Query<T1, ? extends List<? extends R>> function) {
      Preconditions.requireNonNull(function, "function");
      BatchFunction<Submission<T1>, Object> write =
          BatchFunction.positional(
              submissions -> function.apply(submissions.stream().map(each -> each.item).toList()));
      return new Batcher<>(delegate.build(write));
    }
  }
}
