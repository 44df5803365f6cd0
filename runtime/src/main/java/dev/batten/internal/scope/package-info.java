/**
 * The scheduler: scopes, their threads, parking and the decision when to flush. It knows no key,
 * batch or loader, and reaches them only through {@link dev.batten.internal.scope.Dispatcher}.
 */
@NullMarked
package dev.batten.internal.scope;

import org.jspecify.annotations.NullMarked;
