package dev.batten.internal.call;

import static java.util.Objects.requireNonNull;

import dev.batten.MissingKeyException;
import dev.batten.Pending;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.Parker;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.util.Preconditions;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One key's result. It is the cache entry, the batch element and the caller's {@link Pending}. */
public final class LoadEntry<V> extends Completion implements Pending<V> {
  /** What will complete an entry. Its {@code toString} names the loader. */
  public interface Owner {
    /**
     * Waits for an entry of {@code defer}, and returns a complete entry for its key.
     *
     * @param timeoutNanos the caller's own timeout, or {@link Parker#NO_TIMEOUT}
     */
    <V> LoadEntry<V> awaitDeferred(LoadEntry<V> entry, long timeoutNanos);

    /** Called when {@code isDone} finds the entry incomplete. */
    void onPoll(LoadEntry<?> entry);

    /** Returns whether the batch function produced the failure on a thread of its own. */
    default boolean isFromCallThread(Failure failure) {
      return false;
    }
  }

  private final Object key;
  private final Object cacheKey;
  private final int hash;

  /** The next older entry of its hash bucket. Written under the scope's lock, read without it. */
  private @Nullable LoadEntry<?> next;

  /** Set before the entry is shared. Null if the entry was complete from the start. */
  private @Nullable Owner owner;

  /** The loads that want the result and have not been aborted. Guarded by the scope's lock. */
  private int referenceCount;

  /** Whether the value was primed outside any batch function. Set before the entry is shared. */
  private boolean primedByTask;

  /** Creates an incomplete entry, whose {@code hash} is the result of {@link #hash}. */
  public LoadEntry(Object key, Object cacheKey, int hash) {
    this.key = key;
    this.cacheKey = cacheKey;
    this.hash = hash;
  }

  public static int hash(Object cacheKey) {
    int hash = cacheKey.hashCode();
    return hash ^ (hash >>> 16);
  }

  public Object getKey() {
    return key;
  }

  public Object getCacheKey() {
    return cacheKey;
  }

  public int getHash() {
    return hash;
  }

  public @Nullable LoadEntry<?> getNext() {
    return next;
  }

  public void setNext(@Nullable LoadEntry<?> next) {
    this.next = next;
  }

  public boolean isPrimedByTask() {
    return primedByTask;
  }

  public void markPrimedByTask() {
    primedByTask = true;
  }

  public Owner getOwner() {
    return requireNonNull(owner);
  }

  /** Returns null if the entry was complete from the start. */
  public @Nullable Owner findOwner() {
    return owner;
  }

  public void setOwner(Owner owner) {
    this.owner = owner;
  }

  /** Changes the reference count, and returns its new value. */
  public int addReferences(int delta) {
    referenceCount += delta;
    return referenceCount;
  }

  /** Returns whether there is a result that a later load may use. */
  public boolean isCached() {
    Object result = getResult();
    return result != null && (!(result instanceof Failure failure) || failure.cacheable());
  }

  @Override
  protected boolean isKeyLoad() {
    return true;
  }

  @Override
  public boolean isDone() {
    if (!isComplete()) {
      getOwner().onPoll(this);
    }
    return isComplete();
  }

  @Override
  public V get() {
    return await(Parker.NO_TIMEOUT).getValue();
  }

  @Override
  public V get(Duration timeout) {
    return await(Preconditions.toNonNegativeNanos(timeout, "timeout")).getValue();
  }

  @Override
  public Optional<V> find() {
    return Optional.ofNullable(await(Parker.NO_TIMEOUT).getValueOrNull());
  }

  private LoadEntry<V> await(long timeoutNanos) {
    Participant reader = CurrentParticipant.get();
    if (reader != null) {
      reader.getHistory().recordDeferredRead();
    }
    return isComplete() ? this : getOwner().awaitDeferred(this, timeoutNanos);
  }

  /** Returns a complete entry's value, or null if the key is absent. Throws its failure. */
  @SuppressWarnings("unchecked")
  public @Nullable V getValueOrNull() {
    Object result = getResult();
    if (result instanceof Failure failure) {
      throw toException(failure);
    }
    return result == NO_VALUE ? null : (V) result;
  }

  private RuntimeException toException(Failure failure) {
    if (owner != null && owner.isFromCallThread(failure)) {
      WaiterFrames.attach(failure);
    }
    return failure.toUnchecked(this);
  }

  /** As {@link #getValueOrNull}, but throws if the key is absent. */
  public V getValue() {
    V value = getValueOrNull();
    if (value == null) {
      throw new MissingKeyException(toString(), key);
    }
    return value;
  }

  /** Names the loader, for messages and for tools that show a parked thread's blocker. */
  @Override
  public String toString() {
    return owner == null ? "a primed value" : owner.toString();
  }
}
