package dev.batten.stress;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Checks that random programs match the {@link Oracle} and violate no invariant. */
class RandomProgramsTest {
  /** Seeds that are multiples of this give programs of 16 to 64 steps. */
  private static final int SEED_STRIDE = 16;

  @Test
  void runPrograms_fixedSeeds_violatesNoInvariant() throws Exception {
    runPrograms(0, 3_000);
  }

  @Test
  @Tag("extended")
  void runPrograms_randomSeeds_violatesNoInvariant() throws Exception {
    runPrograms(SEED_STRIDE * ThreadLocalRandom.current().nextLong(1L << 44), 30_000);
  }

  private static void runPrograms(long firstSeed, long defaultScopeCount) throws Exception {
    Long replayedSeed = Long.getLong("stress.seed");
    long scopeCount = Long.getLong("stress.scopes", defaultScopeCount);
    var nextSeed = new AtomicLong(firstSeed);
    try (var driver =
        new Driver(() -> replayedSeed != null ? replayedSeed : nextSeed.getAndAdd(SEED_STRIDE))) {
      driver.runPrograms(scopeCount, Duration.ofDays(1));
      assertThat(driver.getScopeCount()).isGreaterThanOrEqualTo(scopeCount);
    }
  }
}
