/** Merging loads across the requests of an HTTP server. */
@NullMarked
package dev.batten.demo.server;

import org.jspecify.annotations.NullMarked;
