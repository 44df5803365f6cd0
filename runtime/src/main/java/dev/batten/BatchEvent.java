package dev.batten;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One call of a batch function. It holds no keys.
 *
 * @param loader the loader's name
 * @param size the number of keys
 * @param reason why the batch was dispatched; for a merged call, why its oldest part was
 * @param startNanos {@link System#nanoTime()} when the function was entered
 * @param queued how long the oldest key had waited by then
 * @param running how long the function ran; zero at the call's start
 * @param failure what the function threw, if it did
 * @param heldBy for a flush forced by the window, the thread that delayed it
 * @param site while a {@code Trace} records, the line that requested the first key
 * @param directCause for a load that could not use its scope, the cause and its remedy
 */
public record BatchEvent(
    String loader,
    int size,
    FlushReason reason,
    long startNanos,
    Duration queued,
    Duration running,
    @Nullable Throwable failure,
    @Nullable String heldBy,
    @Nullable StackTraceElement site,
    @Nullable String directCause) {}
