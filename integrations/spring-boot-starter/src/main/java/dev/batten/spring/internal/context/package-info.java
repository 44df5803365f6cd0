/** Propagation of Spring's thread-bound context to tasks and batch calls. Not public API. */
@NullMarked
package dev.batten.spring.internal.context;

import org.jspecify.annotations.NullMarked;
