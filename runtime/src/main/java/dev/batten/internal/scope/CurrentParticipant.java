package dev.batten.internal.scope;

import static java.util.Objects.requireNonNull;

import dev.batten.internal.context.CallChain;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.Strings;
import dev.batten.internal.util.ThreadSource;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the current thread's participant. It is bound in a scoped value, which structured subtasks
 * inherit and pooled threads never do.
 *
 * <p>It is also stored in the inheritable thread-local that counts the threads that a participant
 * creates. Reading the scoped value is faster, by a quarter of a cache hit, but its first read on a
 * thread allocates 144 bytes. So task threads, which are numerous and mostly load once or twice,
 * are recognised by name and read the thread-local. That saves 5 to 9% of the allocation of a small
 * {@code map}.
 */
public final class CurrentParticipant {
  /**
   * A {@link Participant}, or the {@link CallChain} of a batch call that runs outside any scope.
   */
  private static final ScopedValue<Object> SCOPED_VALUE = ScopedValue.newInstance();

  private static final Object UNBOUND = new Object();

  /**
   * The thread's {@link Participant}. Until it has one: the result of {@link
   * ThreadTreeNode#newChild}, or null.
   */
  private static final InheritableThreadLocal<@Nullable Object> THREAD_LOCAL =
      new InheritableThreadLocal<>() {
        @Override
        protected @Nullable Object childValue(@Nullable Object parentValue) {
          if (parentValue instanceof Participant parent) {
            ThreadTreeNode node =
                parent.isCreatingRuntimeThreads() ? null : parent.getOrCreateTreeNode();
            return node == null ? null : node.newChild(parent.getBridges());
          }
          ThreadTreeNode node = ThreadTreeNode.fromReference(parentValue);
          return node == null ? null : node.newChild(requireNonNull(node.getBridges()));
        }
      };

  private CurrentParticipant() {}

  /** Returns the current thread's participant, or null outside any scope. */
  public static @Nullable Participant get() {
    Thread thread = Thread.currentThread();
    // The name only selects the faster lookup: both give the same result.
    if (thread.getName() != Platform.TASK_THREAD_NAME) {
      if (!(SCOPED_VALUE.orElse(UNBOUND) instanceof Participant bound)) {
        return null;
      }
      if (bound.getThread() == thread) {
        return bound;
      }
    }
    return THREAD_LOCAL.get() instanceof Participant participant ? participant : registerSubtask();
  }

  /** Registers a structured subtask with the scope that it inherited, at its first use of it. */
  private static @Nullable Participant registerSubtask() {
    if (!(SCOPED_VALUE.orElse(UNBOUND) instanceof Participant parent)) {
      return null;
    }
    Scope scope = parent.getScope();
    Participant subtask = Participant.forCurrentThread(scope, Participant.Kind.SUBTASK, parent);
    ThreadTreeNode node = scope.getRegistry().filterOwnNode(getTreeNode());
    if (node != null) {
      subtask.setTreeNode(node);
      subtask.setBridges(requireNonNull(node.getBridges()));
    } else if (scope.hasIdentityBridges()) {
      throw new IllegalStateException(
          Strings.escapeControlCharacters(Thread.currentThread().toString())
              + " does not inherit thread-locals, so its identity is unknown. Open its"
              + " StructuredTaskScope with BatchScope.threadFactory().");
    }
    // A serial scope rejects a subtask only when it loads, since it may open a scope of its own.
    if (!scope.isSerial()) {
      scope.runLocked(() -> scope.getRegistry().addSubtask(subtask));
    }
    THREAD_LOCAL.set(subtask);
    return subtask;
  }

  /** As {@link #get}, but null for a subtask that has not registered. Takes no lock. */
  static @Nullable Participant peek() {
    return THREAD_LOCAL.get() instanceof Participant participant ? participant : null;
  }

  /** Returns the node that threads created by the current thread descend from. */
  static @Nullable ThreadTreeNode getTreeNode() {
    Object value = THREAD_LOCAL.get();
    return value instanceof Participant participant
        ? participant.getOrCreateTreeNode()
        : ThreadTreeNode.fromReference(value);
  }

  /** Returns the current thread's own participant in {@code scope}, which may be an outer one. */
  public static @Nullable Participant findInScope(Scope scope) {
    Participant participant = findEnclosing(scope);
    return participant != null && participant.getThread() == Thread.currentThread()
        ? participant
        : null;
  }

  /** As {@link #findInScope}, or else the participant that opened the current thread's scope. */
  static @Nullable Participant findEnclosing(Scope scope) {
    Participant participant = get();
    while (participant != null && participant.getScope() != scope) {
      participant = participant.getScope().getParentParticipant();
    }
    return participant;
  }

  /**
   * Returns the batch calls that wait for the current thread's loads.
   *
   * @param participant the result of {@link #get}
   */
  public static @Nullable CallChain getCallChain(@Nullable Participant participant) {
    if (participant != null) {
      return participant.getCallChain();
    }
    return SCOPED_VALUE.orElse(UNBOUND) instanceof CallChain chain ? chain : null;
  }

  /**
   * Runs a batch function so that its loads are nested in {@code chain}, and no cancellation of a
   * task interrupts it. Throws instead if the thread's task has been cancelled.
   *
   * @param participant the result of {@link #get}
   */
  public static void runInCallChain(
      @Nullable Participant participant, CallChain chain, Runnable function) {
    if (participant == null) {
      ScopedValue.where(SCOPED_VALUE, chain).run(function);
      return;
    }
    CallChain previous = participant.getCallChain();
    participant.setCallChain(chain);
    try {
      runShielded(participant, function);
    } finally {
      participant.setCallChain(previous);
    }
  }

  /** Marks the current thread as inside a call, in its scope and in each enclosing one. */
  private static void runShielded(@Nullable Participant participant, Runnable function) {
    if (participant == null
        || participant.getThread() != Thread.currentThread()
        || participant.isInCall()) {
      function.run();
      return;
    }
    participant.setInCall(true);
    try {
      if (participant.isCancelled()) {
        throw participant.getCancellationCause("a load");
      }
      runShielded(participant.getScope().getParentParticipant(), function);
    } finally {
      participant.setInCall(false);
    }
  }

  /** Runs the body as {@code participant}, then restores the thread's previous binding. */
  public static <T extends @Nullable Object, X extends Exception> T callAs(
      Participant participant, ScopedValue.CallableOp<T, X> body) throws X {
    Object previous = THREAD_LOCAL.get();
    THREAD_LOCAL.set(participant);
    try {
      return ScopedValue.where(SCOPED_VALUE, participant).<T, X>call(body);
    } finally {
      THREAD_LOCAL.set(previous);
    }
  }

  /** Returns whether the frame is the one in which a scope's body began. */
  static boolean isTaskEntry(StackWalker.StackFrame frame) {
    return frame.getDeclaringClass() == CurrentParticipant.class
        && frame.getMethodName().equals("callAs");
  }

  /** Binds a new thread to its participant. Returns the binding to run its job under. */
  static ScopedValue.Carrier bind(Participant participant) {
    THREAD_LOCAL.set(participant);
    return ScopedValue.where(SCOPED_VALUE, participant);
  }

  static void unbind() {
    THREAD_LOCAL.set(null);
  }

  /** Returns a source of threads that inherit from the current one. */
  public static ThreadSource newThreadSource(Platform platform) {

    return createUntracked(() -> new ThreadSource(platform));
  }

  /** Runs actions that start or unpark threads. They must not call {@link #get}. */
  static void runUntracked(List<Runnable> actions) {
    createUntracked(() -> {
      for (int i = 0; i < actions.size(); i++) {
        actions.get(i).run();
      }
      return true;
    });
  }

  /**
   * Runs code that creates threads, without counting them as the current participant's subtasks.
   */
  static <T> T createUntracked(Supplier<T> factory) {
    Participant participant = peek();
    if (participant == null || participant.isCreatingRuntimeThreads()) {
      return factory.get();
    }
    participant.setCreatingRuntimeThreads(true);
    try {
      return factory.get();
    } finally {
      participant.setCreatingRuntimeThreads(false);
    }
  }
}
