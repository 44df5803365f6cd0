/** Lazy connections, the analysis and merging of queries, and each caller's view of the result. */
@NullMarked
package dev.batten.jdbc.internal;

import org.jspecify.annotations.NullMarked;
