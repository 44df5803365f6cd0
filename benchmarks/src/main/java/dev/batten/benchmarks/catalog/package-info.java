/** The definition of every row of the report. */
@NullMarked
package dev.batten.benchmarks.catalog;

import org.jspecify.annotations.NullMarked;
