package dev.batten.spring.internal.graphql;

import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A fetcher that is running on a thread.
 *
 * @param taskExecutor starts a task of the operation's scope; null if the field has no use for one
 */
record FieldInvocation(FieldInfo field, @Nullable Executor taskExecutor, Thread thread) {

  private static final ScopedValue<FieldInvocation> CURRENT = ScopedValue.newInstance();

  FieldInvocation(FieldInfo field, @Nullable Executor taskExecutor) {
    this(field, taskExecutor, Thread.currentThread());
  }

  /** Returns the innermost invocation on the calling thread, or null. */
  static @Nullable FieldInvocation findCurrent() {
    return CURRENT.isBound() && CURRENT.get().thread().equals(Thread.currentThread())
        ? CURRENT.get()
        : null;
  }

  /** Returns whether the calling thread is a task that is running a field's whole fetcher. */
  static boolean isInTask() {
    FieldInvocation current = findCurrent();
    return current != null && current.field().kind() == FieldInfo.Kind.TASK;
  }

  @Nullable Object call(DataFetcher<?> fetcher, DataFetchingEnvironment environment)
      throws Exception {
    return ScopedValue.where(CURRENT, this)
        .<@Nullable Object, Exception>call(() -> fetcher.get(environment));
  }
}
