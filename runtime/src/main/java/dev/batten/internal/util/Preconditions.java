package dev.batten.internal.util;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Argument checks whose messages name the parameter, its value and the remedy. */
public final class Preconditions {
  /** Longer durations are clamped to this one, so that sums of nanoseconds cannot overflow. */
  public static final Duration MAX_DURATION = Duration.ofDays(365L * 50);

  private Preconditions() {}

  public static <T> T requireNonNull(@Nullable T value, String parameterName) {
    if (value == null) {
      throw new NullPointerException(parameterName + " must not be null");
    }
    return value;
  }

  public static void requirePositive(long value, String parameterName) {
    if (value < 1) {
      throw new IllegalArgumentException(
          parameterName + " must be positive, but was " + value + ". Pass 1 or more.");
    }
  }

  public static long toNonNegativeNanos(Duration value, String parameterName) {
    if (requireNonNull(value, parameterName).isNegative()) {
      throw new IllegalArgumentException(
          parameterName + " must not be negative, but was " + value + ". Pass a longer duration.");
    }
    return (value.compareTo(MAX_DURATION) > 0 ? MAX_DURATION : value).toNanos();
  }

  public static long toPositiveNanos(Duration value, String parameterName) {
    if (!requireNonNull(value, parameterName).isPositive()) {
      throw new IllegalArgumentException(
          parameterName + " must be positive, but was " + value + ". Pass a longer duration.");
    }
    return toNonNegativeNanos(value, parameterName);
  }
}
