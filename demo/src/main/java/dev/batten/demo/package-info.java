/** The command line of the demos. */
@NullMarked
package dev.batten.demo;

import org.jspecify.annotations.NullMarked;
