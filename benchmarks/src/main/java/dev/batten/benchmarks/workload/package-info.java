/** Requests, and the load generators that send them to a handler and verify the responses. */
@NullMarked
package dev.batten.benchmarks.workload;

import org.jspecify.annotations.NullMarked;
