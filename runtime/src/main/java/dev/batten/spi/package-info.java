/** What frameworks need to carry their context and to drive a scope. */
@NullMarked
package dev.batten.spi;

import org.jspecify.annotations.NullMarked;
