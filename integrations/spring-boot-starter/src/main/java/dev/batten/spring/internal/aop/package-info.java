/** Advice that batches bean methods and repository lookups. Not public API. */
@NullMarked
package dev.batten.spring.internal.aop;

import org.jspecify.annotations.NullMarked;
