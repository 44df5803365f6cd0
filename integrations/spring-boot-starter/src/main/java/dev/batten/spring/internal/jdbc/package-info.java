/** Inspection and wrapping of an application's data sources. Not public API. */
@NullMarked
package dev.batten.spring.internal.jdbc;

import org.jspecify.annotations.NullMarked;
