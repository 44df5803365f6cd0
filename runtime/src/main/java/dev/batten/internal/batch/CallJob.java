package dev.batten.internal.batch;

import dev.batten.internal.call.BatchCall;
import dev.batten.internal.scope.Participant;

/** Runs an unmerged batch's call on a thread of the batch's scope. */
final class CallJob implements Participant.Job {
  private final ScopedBatch batch;
  private final BatchCall call;

  CallJob(ScopedBatch batch) {
    this.batch = batch;
    this.call = batch.newCall();
  }

  @Override
  public String getThreadName() {
    return batch.getLoader().getCallThreadName();
  }

  @Override
  public void run(Participant participant) {
    boolean serial = batch.getScope().isSerial();
    try {
      batch
          .getContext()
          .run(
              () -> call.acquireAndRun(participant, batch.needsConcurrencyPermit(), serial), false);
    } catch (Throwable t) {
      call.setFailure(t);
    }
  }

  @Override
  public void beforeYield() {
    call.releaseConcurrencyPermit(); // The next call to run would wait for it without yielding.
  }

  @Override
  public void onExit(Participant participant) {
    call.completeOnlyPart();
  }
}
