package dev.batten.internal.context;

import dev.batten.internal.util.StackFrames;
import dev.batten.spi.ContextBridge;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Detects code that a task of a serial scope must not be suspended in, because its siblings would
 * enter it too: a map's {@code compute}, an ORM session's operation, a static initialiser.
 */
public final class ReentrancyDetector {
  /** A task with more frames than this is assumed to be in such code. */
  private static final int MAX_FRAME_COUNT = 512;

  private ReentrancyDetector() {}

  /**
   * Walks the current task's frames, and returns the name of the first non-re-entrant class.
   *
   * @param isTaskEntry matches the frame in which the current scope's body began
   */
  public static @Nullable String findNonReentrantCode(
      ContextBridges bridges, Predicate<StackWalker.StackFrame> isTaskEntry) {
    List<ContextBridge> allBridges = bridges.stream().toList();
    return StackFrames.walk(
            frames -> {
              Iterator<StackWalker.StackFrame> iterator = frames.iterator();
              for (int count = 0; iterator.hasNext(); count++) {
                StackWalker.StackFrame frame = iterator.next();
                if (isTaskEntry.test(frame)) {
                  break;
                }
                if (count == MAX_FRAME_COUNT) {
                  return Optional.of("a stack of over " + MAX_FRAME_COUNT + " frames");
                }
                if (isNonReentrant(frame, allBridges)) {
                  return Optional.of(frame.getClassName() + "." + frame.getMethodName());
                }
              }
              return Optional.<String>empty();
            })
        .orElse(null);
  }

  private static boolean isNonReentrant(StackWalker.StackFrame frame, List<ContextBridge> bridges) {
    String className = frame.getClassName();
    String methodName = frame.getMethodName();
    if (className.startsWith("org.hibernate.")
        || className.startsWith("org.apache.ibatis.")
        || methodName.equals("<clinit>")
        || (Map.class.isAssignableFrom(frame.getDeclaringClass())
            && (methodName.startsWith("compute") || methodName.equals("merge")))) {
      return true;
    }
    for (ContextBridge bridge : bridges) {
      if (bridge.isNonReentrant(frame)) {
        return true;
      }
    }
    return false;
  }
}
