/** The TPC-H data that the demos read, and its loaders. */
@NullMarked
package dev.batten.demo.data;

import org.jspecify.annotations.NullMarked;
