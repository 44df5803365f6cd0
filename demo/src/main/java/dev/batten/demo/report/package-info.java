/** One order report, implemented with and without batching. */
@NullMarked
package dev.batten.demo.report;

import org.jspecify.annotations.NullMarked;
