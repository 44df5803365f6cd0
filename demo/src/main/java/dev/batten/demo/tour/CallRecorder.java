package dev.batten.demo.tour;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.BatchEvent;
import dev.batten.BatchListener;
import dev.batten.Trace;
import java.util.List;

/** Records a scope's batch calls, including the outcome of those that outlive the scope. */
final class CallRecorder implements BatchListener {
  private final Trace.Recorder recorder = Trace.recorder();

  @GuardedBy("this")
  private int runningCallCount;

  @Override
  public synchronized void onCallStart(BatchEvent call) {
    runningCallCount++;
    recorder.onCallStart(call);
  }

  @Override
  public synchronized void onCallEnd(BatchEvent call) {
    recorder.onCallEnd(call);
    runningCallCount--;
    notifyAll();
  }

  /** Waits until every call that has started has ended, and returns the calls. */
  synchronized List<BatchEvent> awaitCalls() throws InterruptedException {
    while (runningCallCount > 0) {
      wait();
    }
    return recorder.trace().batches();
  }
}
