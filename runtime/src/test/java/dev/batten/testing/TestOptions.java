package dev.batten.testing;

import dev.batten.BatchScope;
import java.time.Duration;

/** Durations and scope options that take timers out of a test. */
public final class TestOptions {
  public static final Duration HOUR = Duration.ofHours(1);

  /** A timeout that the test expects to expire. */
  public static final Duration SHORT_TIMEOUT = Duration.ofMillis(50);

  /** The window never expires, so a test that depends on it hangs. */
  public static final BatchScope.Options NO_WINDOW = BatchScope.options().window(HOUR);

  /** Neither the window nor the grace period expires. */
  public static final BatchScope.Options CHECKPOINT_ONLY = NO_WINDOW.grace(HOUR);

  private TestOptions() {}
}
