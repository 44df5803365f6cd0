/** A data source that merges the queries of a scope's tasks, with no change to their JDBC code. */
@NullMarked
package dev.batten.jdbc;

import org.jspecify.annotations.NullMarked;
