package dev.batten.stress;

import dev.batten.Batcher;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs {@link Step.Write} on batchers that check that no item is written twice or dropped. */
final class WriteExecutor {

  /** Items of equal value are equal, so a batcher that merged or cached items would drop one. */
  private record Item(Key key, AtomicBoolean written) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Item item && key.equals(item.key);
    }

    @Override
    public int hashCode() {
      return key.hashCode();
    }
  }

  private final Batcher<Item, Integer> scopedBatcher =
      Batcher.builder()
          .name("scoped writes")
          .maxBatchSize(3)
          .build((List<Item> items) -> getScope(items).runCall(() -> writeItems(items)));

  private final Batcher<Item, Integer> sharedBatcher =
      Batcher.builder()
          .name("shared writes")
          .shared()
          .maxConcurrentCalls(2)
          .build((List<Item> items) -> getScope(items).runSharedCall(() -> writeItems(items)));

  /** Submits an item, and after each transient failure a new one. */
  int execute(Step.Write write, Key key) {
    Batcher<Item, Integer> batcher = write.shared() ? sharedBatcher : scopedBatcher;
    while (true) {
      var item = new Item(key, new AtomicBoolean());
      try {
        int result = batcher.submit(item);
        key.scope().require(item.written().get(), "submit returned, but its item was not written");
        return result;
      } catch (Backend.BackendException | Backend.BackendError _) {
        key.scope().require(item.written().get(), "submit threw the failure of another call");
      }
    }
  }

  private static ScopeInvariantChecker getScope(List<Item> items) {
    return items.getFirst().key().scope();
  }

  private static List<Integer> writeItems(List<Item> items) {
    int tenant = Identity.getTenant();
    for (Item item : items) {
      ScopeInvariantChecker scope = item.key().scope();
      scope.require(!item.written().getAndSet(true), "an item was written twice");
      scope.require(item.key().tenant() == tenant, "an item was written as another tenant");
    }
    if (ThreadLocalRandom.current().nextInt(8) == 0) {
      Backend.throwTransientFailure();
    }
    return items.stream().map(item -> Oracle.getWriteResult(item.key().id(), tenant)).toList();
  }
}
