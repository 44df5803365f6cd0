package dev.batten.stress;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.BitSet;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Records one scope's tasks and calls, and reports the invariants they violate. Thread-safe. */
final class ScopeInvariantChecker {
  private final Program program;
  private final long openNanos = System.nanoTime();
  private final Queue<String> violations;
  private final @Nullable ScopeInvariantChecker parent;
  private final AtomicInteger runningTaskCount = new AtomicInteger();
  private final AtomicInteger runningCallCount = new AtomicInteger();
  private final AtomicBoolean inSerialSection = new AtomicBoolean();
  private volatile boolean ended;

  /** Whether a load stopped waiting, after which any key may be dropped and fetched again. */
  private volatile boolean loadCancelled;

  /** Whether a timeout or an interrupt can occur, after which a call may outlive its scope. */
  private volatile boolean detachmentAllowed;

  // Each set has one bit per table, key and tenant.
  @GuardedBy("this")
  private final BitSet fetched = new BitSet();

  @GuardedBy("this")
  private final BitSet refetched = new BitSet();

  @GuardedBy("this")
  private final BitSet refetchAllowed = new BitSet();

  ScopeInvariantChecker(
      Program program, Queue<String> violations, @Nullable ScopeInvariantChecker parent) {
    this.parent = parent;
    this.program = program;
    this.violations = violations;
  }

  Program getProgram() {
    return program;
  }

  long getOpenNanos() {
    return openNanos;
  }

  void require(boolean condition, String violation) {
    if (!condition) {
      violations.add(program.describeViolation(violation));
    }
  }

  /** Runs a task, which must begin and end within the scope's lifetime. */
  <T> T runTask(Callable<T> body) throws Exception {
    runningTaskCount.incrementAndGet();
    require(!ended, "a task started after its scope had ended");
    try {
      return body.call();
    } finally {
      runningTaskCount.decrementAndGet();
    }
  }

  /** As {@link #runSharedCall}, for a call that the scope waits for unless it is detached. */
  <T> T runCall(Callable<T> body) throws Exception {
    runningCallCount.incrementAndGet();
    require(!ended || mayDetachCalls(), "a call started after its scope had ended");
    try {
      return runSharedCall(body);
    } finally {
      runningCallCount.decrementAndGet();
    }
  }

  /** Runs a batch function, which the runtime must not interrupt. */
  <T> T runSharedCall(Callable<T> body) throws Exception {
    boolean interrupted = false;
    try {
      return body.call();
    } catch (InterruptedException e) {
      interrupted = true;
      throw e;
    } finally {
      interrupted |= Thread.currentThread().isInterrupted();
      require(!interrupted || Interrupter.isTarget(), "a call was interrupted");
    }
  }

  /** Runs code that never waits in Batten, so that no other thread of a serial scope may run. */
  <T> T runSerially(Callable<T> body) throws Exception {
    if (!isSerial()) {
      return body.call();
    }
    require(!inSerialSection.getAndSet(true), "two threads of a serial scope ran concurrently");
    try {
      return body.call();
    } finally {
      inSerialSection.set(false);
    }
  }

  private boolean isSerial() {
    return program.schedule() == Program.Schedule.SERIAL;
  }

  synchronized void recordFetch(Table table, int id, int tenant) {
    int bitIndex = getBitIndex(table, id, tenant);
    (fetched.get(bitIndex) ? refetched : fetched).set(bitIndex);
  }

  /** Records a reason to fetch a key again: a failed call, an invalidation or a nested load. */
  synchronized void allowRefetch(Table table, int id) {
    refetchAllowed.set(getBitIndex(table, id, 0), getBitIndex(table, id + 1, 0));
  }

  /** Records an invalidation, which applies to the enclosing scopes too. */
  void recordInvalidation(Table table, int id) {
    for (ScopeInvariantChecker scope = this; scope != null; scope = scope.parent) {
      scope.allowRefetch(table, id);
    }
  }

  void recordCancelledLoad() {
    loadCancelled = true;
  }

  /** Records that a timeout or an interrupt can reach this scope and those nested in it. */
  void allowDetachment() {
    detachmentAllowed = true;
  }

  private boolean mayDetachCalls() {
    return !isSerial() && (detachmentAllowed || (parent != null && parent.mayDetachCalls()));
  }

  /** Checks the invariants that hold when the scope has returned. */
  @SuppressWarnings("EnumOrdinal") // Inverts getBitIndex.
  synchronized void checkAtEnd() {
    ended = true;
    require(runningTaskCount.get() == 0, "a task outlived its scope");
    require(runningCallCount.get() == 0 || mayDetachCalls(), "a call outlived its scope");
    refetched.andNot(refetchAllowed);
    int bitIndex = refetched.nextSetBit(0);
    if (bitIndex >= 0 && !loadCancelled) {
      int rowIndex = bitIndex / Identity.TENANT_COUNT;
      Table table = Table.values()[rowIndex / Table.KEY_COUNT];
      require(false, table + " fetched key " + rowIndex % Table.KEY_COUNT + " twice");
    }
  }

  @SuppressWarnings("EnumOrdinal") // The index is never persisted.
  private static int getBitIndex(Table table, int id, int tenant) {
    return (table.ordinal() * Table.KEY_COUNT + id) * Identity.TENANT_COUNT + tenant;
  }
}
