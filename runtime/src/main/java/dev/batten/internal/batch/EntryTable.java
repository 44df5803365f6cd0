package dev.batten.internal.batch;

import dev.batten.internal.call.LoadEntry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A hash table whose nodes are the entries themselves, so that a key costs one allocation. Against
 * a presized {@code ConcurrentHashMap}, that saves 32 bytes per key, and speeds up a {@code
 * loadAll} of 1,000 keys by 10 to 25%. Guarded by the scope's lock, except for {@link #peek}.
 */
final class EntryTable {
  private static final int INITIAL_CAPACITY = 8;

  /** Further colliding keys go to {@link #overflow}, which keeps them in a tree. */
  private static final int MAX_CHAIN_LENGTH = 8;

  /** Chains run from newer entries to older ones, so a reader that races a writer terminates. */
  private volatile @Nullable LoadEntry<?>[] buckets = new LoadEntry<?>[INITIAL_CAPACITY];

  private int size;
  private @Nullable Map<Object, LoadEntry<?>> overflow;

  /** Removal calls a key's {@code equals}, so it is left to the scope's next lookup. */
  private @Nullable List<LoadEntry<?>> removedFromOverflow;

  /** Looks up a key without the lock. It may miss an entry that is present. */
  @Nullable LoadEntry<?> peek(Object cacheKey, int hash) {
    @Nullable LoadEntry<?>[] table = buckets;
    for (LoadEntry<?> entry = table[hash & (table.length - 1)];
        entry != null;
        entry = entry.getNext()) {
      if (entry.getHash() == hash
          && (entry.getCacheKey() == cacheKey || cacheKey.equals(entry.getCacheKey()))) {
        return entry;
      }
    }
    return null;
  }

  @Nullable LoadEntry<?> get(Object cacheKey, int hash) {
    LoadEntry<?> entry = peek(cacheKey, hash);
    if (entry != null || overflow == null) {
      return entry;
    }
    if (removedFromOverflow != null) {
      for (LoadEntry<?> removed : removedFromOverflow) {
        size -= overflow.remove(removed.getCacheKey(), removed) ? 1 : 0;
      }
      removedFromOverflow = null;
    }
    return overflow.get(cacheKey);
  }

  /** Adds an entry whose key is not in the table. */
  void add(LoadEntry<?> entry) {
    reserve(1);
    @Nullable LoadEntry<?>[] table = buckets;
    int index = entry.getHash() & (table.length - 1);
    int chainLength = 0;
    for (LoadEntry<?> other = table[index]; other != null; other = other.getNext()) {
      chainLength++;
    }
    size++;
    if (chainLength < MAX_CHAIN_LENGTH) {
      entry.setNext(table[index]);
      table[index] = entry;
    } else {
      if (overflow == null) {
        overflow = new HashMap<>();
      }
      overflow.put(entry.getCacheKey(), entry);
    }
  }

  /** Removes this very entry, if it is still present. It runs no code of the key's. */
  void remove(LoadEntry<?> entry) {
    @Nullable LoadEntry<?>[] table = buckets;
    int index = entry.getHash() & (table.length - 1);
    LoadEntry<?> previous = null;
    for (LoadEntry<?> other = table[index]; other != null; other = other.getNext()) {
      if (other == entry) {
        if (previous == null) {
          table[index] = entry.getNext();
        } else {
          previous.setNext(entry.getNext());
        }
        entry.setNext(null);
        size--;
        return;
      }
      previous = other;
    }
    if (overflow != null) {
      if (removedFromOverflow == null) {
        removedFromOverflow = new ArrayList<>();
      }
      removedFromOverflow.add(entry);
    }
  }

  void clear() {
    buckets = new LoadEntry<?>[INITIAL_CAPACITY];
    overflow = null;
    removedFromOverflow = null;
    size = 0;
  }

  /** Visits every entry, and possibly some that have been removed. */
  void forEach(Consumer<LoadEntry<?>> visitor) {
    for (LoadEntry<?> head : buckets) {
      for (LoadEntry<?> entry = head; entry != null; entry = entry.getNext()) {
        visitor.accept(entry);
      }
    }
    if (overflow != null) {
      overflow.values().forEach(visitor);
    }
  }

  /** Grows the table if it cannot take {@code additionalCount} more entries. */
  void reserve(int additionalCount) {
    if (size + additionalCount > buckets.length) {
      int capacity = Integer.highestOneBit(Math.min(size + additionalCount, 1 << 28)) << 2;
      @Nullable LoadEntry<?>[] grown = new LoadEntry<?>[capacity];
      for (LoadEntry<?> head : buckets) {
        moveOldestFirst(head, grown);
      }
      buckets = grown;
    }
  }

  private static void moveOldestFirst(
      @Nullable LoadEntry<?> entry, @Nullable LoadEntry<?>[] grown) {
    if (entry != null) {
      moveOldestFirst(entry.getNext(), grown);
      int index = entry.getHash() & (grown.length - 1);
      entry.setNext(grown[index]);
      grown[index] = entry;
    }
  }
}
