package dev.batten.demo;

import java.time.Duration;
import picocli.CommandLine.Option;

/** The {@code --warm-up} option: a picocli mixin. */
public final class WarmUpOption {

  @Option(
      names = "--warm-up",
      paramLabel = "<ms>",
      converter = MillisConverter.class,
      description = "How long to run each variant before timing it (default: ${DEFAULT-VALUE}).")
  private int warmUpMillis = 1_500;

  public Duration getDuration() {
    return Duration.ofMillis(warmUpMillis);
  }

  static final class MillisConverter extends IntRangeConverter {
    MillisConverter() {
      super(0, 60_000);
    }
  }
}
