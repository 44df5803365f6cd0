/** The data sources that requests load from: in-memory functions and database servers. */
@NullMarked
package dev.batten.benchmarks.backend;

import org.jspecify.annotations.NullMarked;
