/** Propagation of Spring's transactions to serial scopes. Not public API. */
@NullMarked
package dev.batten.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
