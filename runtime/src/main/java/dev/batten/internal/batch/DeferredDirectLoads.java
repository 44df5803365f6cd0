package dev.batten.internal.batch;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.context.ContextBridges;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Participant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one thread has deferred in a transaction that began inside its scope. No other
 * thread may fetch them, so they are fetched together when the first of them is read. Thread-safe.
 */
final class DeferredDirectLoads {
  private record GroupKey(
      LoaderState<?, ?> loader, @Nullable Object identity, @Nullable Object transaction) {}

  private final Participant participant;

  @GuardedBy("this")
  private final Map<GroupKey, Group<?, ?>> openGroups = new HashMap<>();

  DeferredDirectLoads(Participant participant) {
    this.participant = participant;
  }

  @SuppressWarnings("unchecked")
  <K, V> LoadEntry<V>[] defer(LoaderState<K, V> loader, List<? extends K> keys) {
    var entries = (LoadEntry<V>[]) keys.stream().map(loader::newEntry).toArray(LoadEntry<?>[]::new);
    ContextBridges bridges = participant.getBridges();
    var key = new GroupKey(loader, participant.getIdentity(), bridges.getExclusiveResource());
    synchronized (this) {
      var group =
          (Group<K, V>)
              openGroups.computeIfAbsent(
                  key,
                  _ ->
                      new Group<>(
                          key,
                          loader,
                          ContextSnapshot.capture(bridges.withoutAmbient(true), false, true)));
      loader.getCallLimiter().checkRequestSize(group.entries.size() + entries.length);
      for (LoadEntry<V> entry : entries) {
        entry.setOwner(group);
        group.entries.add(entry);
      }
    }
    return entries;
  }

  private synchronized void close(Group<?, ?> group) {
    openGroups.remove(group.key, group);
  }

  private final class Group<K, V> implements LoadEntry.Owner {
    private final GroupKey key;
    private final LoaderState<K, V> loader;
    private final ContextSnapshot identityContext;

    /** Filled under the enclosing object's monitor, and read once the group has been closed. */
    private final List<LoadEntry<V>> entries = new ArrayList<>();

    Group(GroupKey key, LoaderState<K, V> loader, ContextSnapshot identityContext) {
      this.key = key;
      this.loader = loader;
      this.identityContext = identityContext;
    }

    @Override
    public <T> LoadEntry<T> awaitDeferred(LoadEntry<T> entry, long timeoutNanos) {
      onPoll(entry);
      return entry;
    }

    @Override
    @SuppressWarnings("unchecked")
    public synchronized void onPoll(LoadEntry<?> entry) {
      if (entry.isComplete()) {
        return;
      }
      participant.getScope().checkOpen();
      close(this);
      Participant reader = CurrentParticipant.get();
      List<K> keys = entries.stream().map(each -> (K) each.getKey()).toList();
      ScopedValue.CallableOp<LoadEntry<V>[], RuntimeException> fetch =
          () -> DirectLoads.load(loader, keys, reader, DirectLoads.TRANSACTION_CAUSE);
      LoadEntry<V>[] fetched =
          reader == participant && Objects.equals(participant.getIdentity(), key.identity)
              ? fetch.call()
              : identityContext.callAndRestore(fetch);
      for (int i = 0; i < fetched.length; i++) {
        entries.get(i).complete(requireNonNull(fetched[i].getResult()));
      }
    }

    @Override
    public String toString() {
      return loader.toString();
    }
  }
}
