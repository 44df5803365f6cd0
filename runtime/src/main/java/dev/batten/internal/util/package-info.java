/** Threads, time, locks and argument checks. Nothing here knows about batching. */
@NullMarked
package dev.batten.internal.util;

import org.jspecify.annotations.NullMarked;
