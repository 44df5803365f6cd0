package dev.batten.spring;

import dev.batten.BatchScope;

/** A bean that changes the default options of every scope, after the properties are applied. */
@FunctionalInterface
public interface BatchOptionsCustomizer {

  /**
   * Customizes the default options.
   *
   * @param options the options that the properties and earlier customizers produced
   * @return the options to use, not null
   */
  BatchScope.Options customize(BatchScope.Options options);
}
