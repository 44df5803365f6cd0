/** The state of a calling thread that decides where, and under what, its work may run. */
@NullMarked
package dev.batten.internal.context;

import org.jspecify.annotations.NullMarked;
