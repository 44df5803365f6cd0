package dev.batten;

/** Why a batch was dispatched when it was. */
public enum FlushReason {
  /** No thread of the scope could run. */
  CHECKPOINT,
  /** The remaining threads were blocked outside Batten for a whole grace period. */
  GRACE,
  /** The window expired while a thread still delayed the flush. */
  WINDOW,
  /** The loader's linger time passed. */
  LINGER,
  /** A framework asked for it. */
  MANUAL,
  /** The load had no scope, or could not use the one it had. */
  DIRECT,

  /** The batch was full, and its loader's queue was over half full. */
  FULL
}
