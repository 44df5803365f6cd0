package dev.batten.internal.scope;

import dev.batten.BatchListener;
import dev.batten.internal.context.BridgeDiscovery;
import dev.batten.internal.context.ContextBridges;
import dev.batten.internal.monitor.Listeners;
import dev.batten.internal.util.JdkPlatform;
import dev.batten.internal.util.Platform;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * A scope's resolved options.
 *
 * @param capturesCallSites whether a listener needs the source line that opened each batch
 */
public record ScopeConfig(
    Scheduling scheduling,
    ContextBridges bridges,
    List<BatchListener> listeners,
    boolean capturesCallSites,
    Platform platform) {
  public static final ScopeConfig DEFAULT =
      new ScopeConfig(
          new Scheduling(
              TimeUnit.MILLISECONDS.toNanos(100), TimeUnit.MILLISECONDS.toNanos(1), 0, false, 0),
          BridgeDiscovery.OWN_BRIDGES,
          List.of(),
          false,
          JdkPlatform.INSTANCE);

  /**
   * The options that decide when threads run and batches are dispatched.
   *
   * @param timeoutNanos zero for no timeout
   * @param maxConcurrentTasks zero for no limit
   */
  public record Scheduling(
      long windowNanos,
      long graceNanos,
      long timeoutNanos,
      boolean serial,
      int maxConcurrentTasks) {
    public Scheduling withWindow(long nanos) {
      return new Scheduling(nanos, graceNanos, timeoutNanos, serial, maxConcurrentTasks);
    }

    public Scheduling withGrace(long nanos) {
      return new Scheduling(windowNanos, nanos, timeoutNanos, serial, maxConcurrentTasks);
    }

    public Scheduling withTimeout(long nanos) {
      return new Scheduling(windowNanos, graceNanos, nanos, serial, maxConcurrentTasks);
    }

    public Scheduling withSerial(boolean serial) {
      return new Scheduling(windowNanos, graceNanos, timeoutNanos, serial, maxConcurrentTasks);
    }

    public Scheduling withMaxConcurrentTasks(int taskCount) {
      return new Scheduling(windowNanos, graceNanos, timeoutNanos, serial, taskCount);
    }
  }

  public long windowNanos() {
    return scheduling.windowNanos;
  }

  public long timeoutNanos() {
    return scheduling.timeoutNanos;
  }

  public ScopeConfig withScheduling(Scheduling scheduling) {
    return new ScopeConfig(scheduling, bridges, listeners, capturesCallSites, platform);
  }

  public ScopeConfig withBridges(ContextBridges bridges) {
    return bridges == this.bridges
        ? this
        : new ScopeConfig(scheduling, bridges, listeners, capturesCallSites, platform);
  }

  public ScopeConfig withListener(BatchListener listener, boolean needsCallSites) {
    return new ScopeConfig(
        scheduling,
        bridges,
        Listeners.union(listeners, List.of(listener)),
        capturesCallSites || needsCallSites,
        platform);
  }

  public ScopeConfig withPlatform(Platform platform) {
    return new ScopeConfig(scheduling, bridges, listeners, capturesCallSites, platform);
  }
}
