/** The ways to start tasks in a scope: {@code map}, {@code fork}, thread factories, frameworks. */
@NullMarked
package dev.batten.internal.task;

import org.jspecify.annotations.NullMarked;
