package dev.batten.internal.context;

/**
 * How many loads a task has made, and from which loaders. A batch is held while a sibling with a
 * shorter history is still waiting for one of those loaders. A set of loaders is a bit mask, whose
 * bits the scope assigns. Not thread-safe; a stale read changes only the size of a batch.
 */
public final class LoadHistory {
  private int depth;
  private long usedLoaders;

  /** The loaders of keys that the task has deferred and not yet read. */
  private long deferredLoaders;

  /** Creates the history of a task that has not loaded. */
  public LoadHistory() {}

  public int getDepth() {
    return depth;
  }

  public long getUsedLoaders() {
    return usedLoaders;
  }

  public void recordLoad(long loaderBit) {
    depth++;
    usedLoaders |= loaderBit;
  }

  public void recordDeferredLoad(long loaderBit) {
    deferredLoaders |= loaderBit;
  }

  /** Counts all the keys deferred so far as one load, since they were requested together. */
  public void recordDeferredRead() {
    if (deferredLoaders != 0) {
      recordLoad(deferredLoaders);
      deferredLoaders = 0;
    }
  }

  public void set(int depth, long usedLoaders) {
    this.depth = depth;
    this.usedLoaders = usedLoaders;
    this.deferredLoaders = 0;
  }

  public void set(LoadHistory other) {
    set(other.depth, other.usedLoaders);
  }

  /** Adds the history of a task whose result this one has waited for. */
  public void merge(LoadHistory other) {
    depth = Math.max(depth, other.depth);
    usedLoaders |= other.usedLoaders;
  }
}
