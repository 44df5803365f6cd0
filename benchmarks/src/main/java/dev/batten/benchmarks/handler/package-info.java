/** The same request implemented with Batten, with java-dataloader and with bare threads. */
@NullMarked
package dev.batten.benchmarks.handler;

import org.jspecify.annotations.NullMarked;
