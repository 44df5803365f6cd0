package dev.batten.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Runs programs that need a JVM of their own. */
public final class ChildJvm {
  private ChildJvm() {}

  /** Runs the main class, asserts that its JVM exits normally, and returns the output. */
  public static String runJvm(Class<?> main, String... flags) throws Exception {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("--enable-preview", "-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(flags));
    command.add(main.getName());
    Path log = Files.createTempFile("batten", ".log");
    Process jvm =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      boolean exited = jvm.waitFor(Duration.ofSeconds(170));
      String output = Files.readString(log);
      assertThat(exited).as("the JVM exited; it printed: %s", output).isTrue();
      assertThat(jvm.exitValue()).as(output).isZero();
      return output;
    } finally {
      jvm.destroyForcibly().waitFor();
      Files.delete(log);
    }
  }
}
