/** What is measured and what a measurement yields, independent of any workload. */
@NullMarked
package dev.batten.benchmarks.model;

import org.jspecify.annotations.NullMarked;
