/**
 * The backend's side of a loader: its definition and limits, batches, and the calls that fetch
 * them. It knows no scope's cache or queue.
 */
@NullMarked
package dev.batten.internal.call;

import org.jspecify.annotations.NullMarked;
