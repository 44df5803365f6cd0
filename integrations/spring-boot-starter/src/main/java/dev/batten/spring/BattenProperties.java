package dev.batten.spring;

import dev.batten.BatchScope;
import java.time.Duration;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * The {@code batten.*} properties: the default options of every scope.
 *
 * @param window Longest time that a key waits for a thread that is still running. 100ms if unset.
 * @param grace Time that a batch waits for threads blocked outside Batten. 1ms if unset.
 * @param timeout Longest time that a scope may live. No limit if unset.
 */
@ConfigurationProperties("batten")
public record BattenProperties(
    @Nullable Duration window, @Nullable Duration grace, @Nullable Duration timeout) {

  BatchScope.Options toOptions() {
    BatchScope.Options options = BatchScope.options();
    options = applyProperty(options, "batten.window", window, BatchScope.Options::window);
    options = applyProperty(options, "batten.grace", grace, BatchScope.Options::grace);
    return applyProperty(options, "batten.timeout", timeout, BatchScope.Options::timeout);
  }

  private static BatchScope.Options applyProperty(
      BatchScope.Options options,
      String property,
      @Nullable Duration value,
      BiFunction<BatchScope.Options, Duration, BatchScope.Options> option) {
    try {
      return value == null ? options : option.apply(options, value);
    } catch (IllegalArgumentException e) {
      throw new InvalidConfigurationPropertyValueException(property, value, e.getMessage());
    }
  }
}
