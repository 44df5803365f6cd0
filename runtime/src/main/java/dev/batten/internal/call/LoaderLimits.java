package dev.batten.internal.call;

/**
 * The limits of a loader's backend. For the concurrency, the rate, the durations and the cache
 * size, zero means no limit.
 *
 * @param rateCallCount the calls that may start in any {@code ratePeriodNanos}
 */
public record LoaderLimits(
    int maxBatchSize,
    long maxBatchWeight,
    int maxConcurrentCalls,
    int rateCallCount,
    long ratePeriodNanos,
    int maxQueuedKeys,
    long lingerNanos,
    long timeoutNanos,
    int maxCacheSize) {}
