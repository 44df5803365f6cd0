/** The caller's side of a loader: each scope's caches and batch queue, and the path of a load. */
@NullMarked
package dev.batten.internal.batch;

import org.jspecify.annotations.NullMarked;
