package dev.batten.internal.monitor;

import dev.batten.internal.util.StackFrames;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Names a loader after the line that builds it. */
public final class DefaultNames {
  /**
   * Bounds the names of a line that builds a loader per request, since metrics are tagged by name.
   */
  private static final int MAX_NAMES_PER_LINE = 100;

  private static final Map<String, AtomicInteger> COUNT_BY_LINE = new ConcurrentHashMap<>();

  private DefaultNames() {}

  /** Returns the caller's file and line, with a number if that line has built a loader before. */
  public static String newName() {
    StackTraceElement site = StackFrames.findCallSite();
    String line = site == null ? "unnamed" : site.getFileName() + ":" + site.getLineNumber();
    int count =
        COUNT_BY_LINE
            .computeIfAbsent(line, _ -> new AtomicInteger())
            .updateAndGet(previous -> previous % MAX_NAMES_PER_LINE + 1);
    return count == 1 ? line : line + "#" + count;
  }
}
