package dev.batten.internal.util;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Queries of the current thread's stack. Each takes microseconds, so none is made per load. */
public final class StackFrames {
  private static final StackWalker WALKER =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  /** Libraries that stand between an application's line and its load or statement. */
  private static final List<String> LIBRARY_PREFIXES =
      List.of(
          "dev.batten.jdbc.internal.",
          "com.zaxxer.",
          "jdk.proxy",
          "org.apache.ibatis.",
          "org.hibernate.",
          "org.jdbi.",
          "org.jooq.",
          "org.mybatis.",
          "org.springframework.aop.",
          "org.springframework.data.",
          "org.springframework.jdbc.",
          "org.springframework.orm.",
          "org.springframework.transaction.",
          "org.springframework.dao.");

  private StackFrames() {}

  /**
   * Returns the innermost application frame outside database libraries, or null if there is none.
   */
  public static @Nullable StackTraceElement findCallSite() {
    return walk(frames ->
            frames
                .filter(StackFrames::isApplicationFrame)
                .filter(
                    frame -> LIBRARY_PREFIXES.stream().noneMatch(frame.getClassName()::startsWith))
                .findFirst())
        .map(StackWalker.StackFrame::toStackTraceElement)
        .orElse(null);
  }

  /** Returns whether the frame belongs to neither the JDK nor the runtime's jar. */
  public static boolean isApplicationFrame(StackWalker.StackFrame frame) {
    Class<?> type = frame.getDeclaringClass();
    String packageName = type.getPackageName();
    // The package test matters where the runtime is shaded into the application's own jar.
    boolean isRuntimeClass =
        (packageName.equals("dev.batten")
                || packageName.equals("dev.batten.spi")
                || packageName.startsWith("dev.batten.internal."))
            && type.getProtectionDomain().equals(StackFrames.class.getProtectionDomain());
    return !isRuntimeClass && type.getClassLoader() != null;
  }

  /** Applies the function to the frames, innermost first. */
  public static <T> T walk(Function<Stream<StackWalker.StackFrame>, T> function) {
    return WALKER.walk(function);
  }
}
