/** A REST service with three N+1 queries, each of which one adoption step removes. */
@NullMarked
package dev.batten.sample;

import org.jspecify.annotations.NullMarked;
