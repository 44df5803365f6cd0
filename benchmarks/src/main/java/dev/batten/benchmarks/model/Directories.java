package dev.batten.benchmarks.model;

import java.net.URI;
import java.nio.file.Path;

/** Locations in the repository, derived from where this module's classes were compiled to. */
public final class Directories {
  public static final Path BUILD =
      Path.of(
              URI.create(
                  Directories.class.getProtectionDomain().getCodeSource().getLocation().toString()))
          .resolve("..")
          .normalize();

  public static final Path RESULTS = BUILD.resolve("results");
  public static final Path REPOSITORY = BUILD.resolve("../..").normalize();

  private Directories() {}
}
