package dev.batten.internal.monitor;

import dev.batten.BatchEvent;
import dev.batten.BatchListener;
import java.util.List;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** Flight Recorder events. Their classes are not loaded until the recorder is in use. */
public final class JfrEvents {
  private JfrEvents() {}

  /** A runtime image can be built without the module. */
  private static final boolean AVAILABLE =
      ModuleLayer.boot()
          .findModule("jdk.jfr")
          .filter(JfrEvents.class.getModule()::canRead)
          .isPresent();

  /** An event that spans a scope's lifetime. */
  public interface ScopeSpan {
    /** Ends the event and commits it. */
    void finish(int batchCount, boolean serial);
  }

  @Name("dev.batten.Scope")
  @Label("Batch Scope")
  @Category("Batten")
  @SuppressWarnings({"UnusedVariable", "FieldCanBeLocal"}) // Flight Recorder reads the fields.
  private static final class ScopeEvent extends Event implements ScopeSpan {
    @Label("Batches")
    private int batches;

    @Label("Serial")
    private boolean serial;

    static ScopeSpan start() {
      var event = new ScopeEvent();
      event.begin();
      return event;
    }

    @Override
    public void finish(int batchCount, boolean serial) {
      this.batches = batchCount;
      this.serial = serial;
      commit();
    }
  }

  @Name("dev.batten.Call")
  @Label("Batch Call")
  @Category("Batten")
  @StackTrace(false)
  @SuppressWarnings({"UnusedVariable", "FieldCanBeLocal"}) // Flight Recorder reads the fields.
  private static final class CallEvent extends Event implements BatchListener {
    @Label("Loader")
    private String loader = "";

    @Label("Keys")
    private int size;

    @Label("Reason")
    private String reason = "";

    @Label("Time Queued")
    @Timespan
    private long queued;

    @Label("Failed")
    private boolean failed;

    static List<BatchListener> newListeners() {
      return List.of(new CallEvent());
    }

    @Override
    public void onCallStart(BatchEvent call) {
      begin();
    }

    @Override
    public void onCallEnd(BatchEvent call) {
      loader = call.loader();
      size = call.size();
      reason = call.reason().name();
      queued = call.queued().toNanos();
      failed = call.failure() != null;
      commit();
    }
  }

  /** Begins a scope's event, or returns null if the recorder is not in use. */
  public static @Nullable ScopeSpan beginScope() {
    return isRecorderInUse() ? ScopeEvent.start() : null;
  }

  /** Returns a listener that records one call, or no listener if the recorder is not in use. */
  public static List<BatchListener> newCallListeners() {
    return isRecorderInUse() ? CallEvent.newListeners() : List.of();
  }

  private static boolean isRecorderInUse() {
    return AVAILABLE && FlightRecorder.isInitialized();
  }
}
