package dev.batten.internal.batch;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The invalidations that a serial scope's suspended loads have to see. One call resumes several
 * tasks, one at a time. If the first writes its key and invalidates it, the others must load it
 * again, as later iterations of a loop would. Thread-safe.
 */
final class InvalidationLog {
  /** The number of invalidations so far. */
  @GuardedBy("this")
  private long version;

  @GuardedBy("this")
  private long allKeysVersion;

  /** The version of each key's last invalidation, while any load is suspended. */
  @GuardedBy("this")
  private final Map<Object, Long> versionByKey = new HashMap<>();

  @GuardedBy("this")
  private int suspendedCount;

  /** Called before a load waits. Returns the version to pass to {@link #isInvalidatedSince}. */
  synchronized long beginWait() {
    suspendedCount++;
    return version;
  }

  synchronized void endWait() {
    if (--suspendedCount == 0 && !versionByKey.isEmpty()) {
      versionByKey.clear();
    }
  }

  /** Records the invalidation of a key, or of every key if it is null. */
  synchronized void recordInvalidation(@Nullable Object cacheKey) {
    version++;
    if (cacheKey == null) {
      allKeysVersion = version;
    } else if (suspendedCount > 0) {
      versionByKey.put(cacheKey, version);
    }
  }

  synchronized long getVersion() {
    return version;
  }

  synchronized boolean isInvalidatedSince(long earlierVersion, Object cacheKey) {
    return version != earlierVersion
        && Math.max(allKeysVersion, versionByKey.getOrDefault(cacheKey, 0L)) > earlierVersion;
  }
}
