package dev.batten.internal.util;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Handles the exceptions of code that has no caller to throw to. */
public final class Exceptions {
  private static final Logger LOGGER = LoggerFactory.getLogger("dev.batten");

  private Exceptions() {}

  public static void runAndLog(String description, Runnable action) {
    try {
      action.run();
    } catch (Throwable failure) {
      log(description, failure);
    }
  }

  public static void log(String description, Throwable failure) {
    LOGGER.warn("{} threw; no load is affected.", description, failure);
  }
}
