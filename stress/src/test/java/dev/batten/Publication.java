package dev.batten;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.batten.internal.util.Platform;
import dev.batten.internal.util.ScheduledTask;
import dev.batten.spi.ScopeHandle;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressMeta;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;

/** jcstress races one thread that creates a value against another that reads it with no lock. */
@Outcome(id = "10", expect = ACCEPTABLE, desc = "The whole value")
@Outcome(id = "-1", expect = ACCEPTABLE, desc = "No value yet")
@Outcome(expect = FORBIDDEN, desc = "A value that is partly written")
public final class Publication {
  private static final Loader<Integer, Box> BOXES = Loader.of(_ -> Map.of(1, new Box(1)));

  private Publication() {}

  /** Its fields are not final, so only a happens-before edge makes them visible. */
  static final class Box {
    private int a;
    private int b;
    private int c;
    private int d;

    Box(int unit) {
      a = unit;
      b = 2 * unit;
      c = 3 * unit;
      d = 4 * unit;
    }

    int getSum() {
      return a + b + c + d;
    }
  }

  /** Starts no thread and schedules nothing. It stores the task for an actor to run. */
  static final class ManualPlatform implements Platform {
    private Runnable task;

    @Override
    public Thread newThread(String name, Runnable task, boolean inherits) {
      return new NoOpThread(name, task);
    }

    @Override
    public void start(Thread thread) {
      task = ((NoOpThread) thread).getTask();
    }

    @Override
    public ScheduledTask schedule(long delayNanos, Runnable action) {
      return () -> {};
    }

    @Override
    public long nanoTime() {
      return 0;
    }

    @Override
    public void park(Object blocker, long nanos) {
      LockSupport.park(blocker);
    }

    @Override
    public void unpark(Thread thread) {
      LockSupport.unpark(thread);
    }

    ScopeHandle openScope() {
      return BatchScope.options().platform(this).open();
    }
  }

  private static int getSumIfDone(Pending<Box> pending) {
    return pending.isDone() ? pending.get().getSum() : -1;
  }

  /** A call completes a key while another thread finds it in the cache. */
  @JCStressTest
  @JCStressMeta(Publication.class)
  @State
  public static class Fetched {
    private final ManualPlatform platform = new ManualPlatform();
    private final ScopeHandle scope = platform.openScope();

    public Fetched() {
      var _ = scope.call(() -> BOXES.defer(1));
      scope.flush();
    }

    @Actor
    public void call() {
      platform.task.run();
    }

    @Actor
    public void read(I_Result result) {
      result.r1 = scope.call(() -> getSumIfDone(BOXES.defer(1)));
    }
  }

  /** One thread primes a key while another finds it in the cache. */
  @JCStressTest
  @JCStressMeta(Publication.class)
  @State
  public static class Primed {
    private final ScopeHandle scope = new ManualPlatform().openScope();

    @Actor
    public void prime() {
      scope.call(() -> {
        BOXES.prime(1, new Box(1));
        return true;
      });
    }

    @Actor
    public void read(I_Result result) {
      result.r1 = scope.call(() -> getSumIfDone(BOXES.defer(1)));
    }
  }

  /** A fork ends while another thread parks for it. A lost wake-up is a timeout. */
  @JCStressTest
  @JCStressMeta(Publication.class)
  @State
  public static class Forked {
    private final ManualPlatform platform = new ManualPlatform();
    private final Pending<Box> fork =
        platform.openScope().call(() -> BatchScope.fork(() -> new Box(1)));

    @Actor
    public void run() {
      platform.task.run();
    }

    @Actor
    public void read(I_Result result) {
      result.r1 = fork.get().getSum();
    }
  }
}
