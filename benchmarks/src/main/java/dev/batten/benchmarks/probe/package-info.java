/** Measurements other than a handler's throughput and latency: heap, idle CPU, call counts. */
@NullMarked
package dev.batten.benchmarks.probe;

import org.jspecify.annotations.NullMarked;
