/** Short programs that show when a batch is sent, beside their JavaScript. */
@NullMarked
package dev.batten.demo.tour;

import org.jspecify.annotations.NullMarked;
