package dev.batten.stress;

/** A value, the scope whose key it was fetched for, and the time at which its call started. */
record Row(int value, ScopeInvariantChecker scope, long fetchNanos) {}
