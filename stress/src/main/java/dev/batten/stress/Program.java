package dev.batten.stress;

/** One outermost scope: its options and its body. */
record Program(long seed, Schedule schedule, Identity identity, Step body) {

  /** What may trigger a flush. */
  enum Schedule {
    /** Only the checkpoint, so that a lost flush hangs instead of being repaired by a timer. */
    CHECKPOINT,
    /** The checkpoint of a serial scope. */
    SERIAL,
    /** The checkpoint or the grace period. */
    GRACE,
    /** Also a window so short that it races with every other event. */
    SHORT_WINDOW
  }

  String describeViolation(String violation) {
    return "seed " + seed + ": " + violation + "\n" + this;
  }

  int getInput() {
    return (int) (seed % 1009);
  }

  int getTenant() {
    return identity == Identity.UNDECLARED ? Identity.NO_TENANT : 1 + Math.floorMod(seed, 3);
  }
}
