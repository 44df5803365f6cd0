/** A Spring Boot application that batches through the starter, and through plain loaders. */
@NullMarked
package dev.batten.benchmarks.spring;

import org.jspecify.annotations.NullMarked;
