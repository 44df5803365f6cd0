package dev.batten.checks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Locates the repository's modules and files. Tests run in a directory just below its root. */
final class Repository {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  private static final Pattern MODULE = Pattern.compile("<module>(.+?)</module>");

  private Repository() {}

  /** Returns the directories of the modules that the root POM lists. */
  static List<Path> findModules() {
    return MODULE
        .matcher(readFile(ROOT.resolve("pom.xml")))
        .results()
        .map(match -> ROOT.resolve(match.group(1)))
        .toList();
  }

  /** Returns the main and test source directories of the modules and the standalone projects. */
  static List<Path> findSourceRoots() {
    return Stream.concat(
            findModules().stream(), Stream.of("sample", "scripts/consumer").map(ROOT::resolve))
        .flatMap(project ->
            Stream.of(project.resolve("src/main/java"), project.resolve("src/test/java")))
        .filter(Files::isDirectory)
        .toList();
  }

  /** Returns the files below {@code directory} whose names end with {@code suffix}. */
  static List<Path> findFiles(Path directory, String suffix) {
    try (Stream<Path> paths = Files.walk(directory)) {
      return paths.filter(path -> path.toString().endsWith(suffix)).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String readFile(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
