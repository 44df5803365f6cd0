/** The recording, analysis and rendering of traces. */
@NullMarked
package dev.batten.internal.trace;

import org.jspecify.annotations.NullMarked;
