/** A single-key DAO in each data access library, run on the plain and on the wrapped pool. */
@NullMarked
package dev.batten.benchmarks.dao;

import org.jspecify.annotations.NullMarked;
