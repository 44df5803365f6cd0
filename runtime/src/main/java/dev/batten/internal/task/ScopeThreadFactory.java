package dev.batten.internal.task;

import static java.util.Objects.requireNonNullElse;

import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.RunQueue;
import dev.batten.internal.scope.Scope;
import java.util.concurrent.ThreadFactory;

/** The factory of {@code BatchScope.threadFactory()}, which registers each thread it creates. */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.runLocked.
public final class ScopeThreadFactory implements ThreadFactory {
  private final Scope scope;
  private final Participant parent;

  /** Creates a factory for {@code parent}'s scope. */
  public ScopeThreadFactory(Participant parent) {
    this.scope = parent.getScope();
    this.parent = parent;
    parent.checkMayUseScope();
    if (scope.isSerial() || !scope.sharesTransaction()) {
      parent.getBridges().checkMayStartTasks();
      throw RunQueue.newExternalThreadException();
    }
    parent.beforeSharingScope();
  }

  @Override
  public Thread newThread(Runnable task) {
    Participant creator = CurrentParticipant.findInScope(scope);
    ContextSnapshot context =
        creator != null
            ? creator.captureContext()
            : ContextSnapshot.capture(scope.getConfig().bridges(), false, true);
    var participant =
        new Participant(
            scope,
            Participant.Kind.FACTORY_THREAD,
            requireNonNullElse(creator, parent),
            _ -> context.run(task, false),
            null);
    Thread thread = participant.newUnstartedThread();
    scope.runLocked(() -> {
      scope.checkOpen();
      scope.register(participant);
    });
    return thread;
  }
}
