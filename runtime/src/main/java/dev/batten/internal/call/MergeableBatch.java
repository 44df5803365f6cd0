package dev.batten.internal.call;

import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.ScopeConfig;
import dev.batten.spi.ContextBridge;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A batch that a {@link BatchMerger} can combine with those of other scopes. */
public abstract class MergeableBatch extends Batch {
  /**
   * What is equal among batches that may share a call.
   *
   * @param identityBridges those that produced {@code identity}; empty if that is null
   */
  public record MergeKey(
      @Nullable Object splitValue,
      @Nullable Object identity,
      List<ContextBridge> identityBridges) {}

  protected MergeableBatch(
      LoaderState<?, ?> loader, ScopeConfig config, @Nullable StackTraceElement callSite) {
    super(loader, config, callSite);
  }

  protected abstract MergeKey getMergeKey();

  /**
   * Runs a merged call, of which this is the oldest part, in a new scope and under this batch's
   * identity. The current thread is new and has no context.
   */
  protected abstract void runInSharedScope(List<MergeableBatch> parts, Consumer<Participant> call);
}
