/** Meters, observations and context propagation through Micrometer. */
@NullMarked
package dev.batten.micrometer;

import org.jspecify.annotations.NullMarked;
