package dev.batten.internal.scope;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The head of a list that is linked through its participants, newest first. Not thread-safe. */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class ParticipantList {
  private @Nullable Participant first;

  @Nullable Participant getFirst() {
    return first;
  }

  void setFirst(@Nullable Participant first) {
    this.first = first;
  }

  boolean isEmpty() {
    return first == null;
  }

  /** Visits each participant. The visitor may move or remove the one that it is given. */
  void forEach(Consumer<Participant> visitor) {
    for (Participant participant = first, next; participant != null; participant = next) {
      next = participant.getNext();
      visitor.accept(participant);
    }
  }
}
