package dev.batten.graphql;

import dev.batten.spi.ScopeHandle;
import dev.batten.spi.ScopeHandle.LoadHistory;
import graphql.execution.ResultPath;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The load history of one field of the query, which its descendants inherit. The scope uses it to
 * hold the batch of a list item that a cache hit has put ahead of the others. A history cannot
 * simply follow threads, because one thread starts the children of many fields.
 *
 * <p>All list items share one node, so the tree is as large as the query and not as the response. A
 * map by result path took 12% of an in-memory query's CPU time. Thread-safe.
 */
final class FieldHistory {
  private final ScopeHandle handle;
  private final @Nullable FieldHistory parent;
  private final Map<String, FieldHistory> children = new ConcurrentHashMap<>();

  /** The history after this field's fetcher, from the first item for which that loaded anything. */
  private volatile @Nullable LoadHistory recorded;

  /** Creates the root, with the current thread's history. */
  FieldHistory(ScopeHandle handle) {
    this(handle, null);
    recorded = handle.getLoadHistory();
  }

  private FieldHistory(ScopeHandle handle, @Nullable FieldHistory parent) {
    this.handle = handle;
    this.parent = parent;
  }

  /** Returns the node for {@code path}, relative to this root. */
  FieldHistory resolve(@Nullable ResultPath path) {
    if (path == null || path.isRootPath()) {
      return this;
    }
    FieldHistory node = resolve(path.getParent());
    if (path.isListSegment()) {
      return node;
    }
    FieldHistory child = node.children.get(path.getSegmentName());
    return child != null
        ? child
        : node.children.computeIfAbsent(path.getSegmentName(), _ -> new FieldHistory(handle, node));
  }

  /** Gives the current thread the history with which this field's fetcher starts. */
  void install() {
    handle.setLoadHistory(getInherited());
  }

  /** Records the current thread's history as this field's, unless one has been recorded. */
  void recordCurrent() {
    if (recorded == null) {
      LoadHistory history = handle.getLoadHistory();
      if (!history.equals(getInherited())) {
        recorded = history;
      }
    }
  }

  private LoadHistory getInherited() {
    for (FieldHistory node = parent; node != null; node = node.parent) {
      LoadHistory history = node.recorded;
      if (history != null) {
        return history;
      }
    }
    throw new IllegalStateException("The root of the query has no fetcher");
  }
}
