/**
 * The benchmark runner. {@code catalog} lists the comparisons, {@code JmhFork} measures each group
 * of cases in a JVM of its own, and {@code report} renders the results. The method is described in
 * docs/benchmarks.md.
 */
@NullMarked
package dev.batten.benchmarks;

import org.jspecify.annotations.NullMarked;
