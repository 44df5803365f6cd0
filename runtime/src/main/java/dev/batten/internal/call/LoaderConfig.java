package dev.batten.internal.call;

import dev.batten.internal.util.Platform;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A loader's resolved options.
 *
 * @param cacheKeyFunction null if a key is its own cache key
 * @param splitFunction null if any keys may share a call
 * @param weigher null if keys have no weight
 */
public record LoaderConfig<K>(
    String name,
    LoaderLimits limits,
    Set<Flag> flags,
    @Nullable Function<? super K, ?> cacheKeyFunction,
    @Nullable Function<? super K, ?> splitFunction,
    @Nullable ToLongFunction<? super K> weigher,
    Platform platform) {

  /** The options that are on or off. Most are named after their builder methods. */
  public enum Flag {
    UNCACHED,
    SHARED,
    REQUIRE_SCOPE,
    IGNORE_IDENTITY,
    IGNORE_TRANSACTION,
    INTERRUPT_CALLS,
    /** The function has effects, so a key must never be passed to it twice. */
    WRITES
  }

  public boolean has(Flag flag) {
    return flags.contains(flag);
  }
}
