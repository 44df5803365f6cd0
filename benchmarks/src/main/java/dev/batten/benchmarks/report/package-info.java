/** Renders results as Markdown and SVG, and writes them into the documentation. */
@NullMarked
package dev.batten.benchmarks.report;

import org.jspecify.annotations.NullMarked;
