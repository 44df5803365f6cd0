/**
 * Blocking loads that batch. A {@link dev.batten.Loader} defines how to fetch many keys at once; a
 * {@link dev.batten.BatchScope} gathers the keys that its threads ask for one at a time.
 */
@NullMarked
package dev.batten;

import org.jspecify.annotations.NullMarked;
