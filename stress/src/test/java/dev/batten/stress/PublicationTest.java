package dev.batten.stress;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.Publication;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openjdk.jcstress.Main;

/** Runs the jcstress tests of {@link Publication}. */
@Tag("extended")
class PublicationTest {

  @Test
  void read_racesWithPublication_seesCompleteValueOrNone(@TempDir Path directory) throws Exception {
    Path log = directory.resolve("jcstress.log");
    String iterationMillis = System.getProperty("stress.millis", "1000");
    // One JVM configuration, whose compiler reorders instructions as far as the memory model
    // allows.
    String options =
        "-v -f 1 -fsm 1 -iters 3 -c 2 -af NONE -sc false -pth false -strideCount 4 -time "
            + iterationMillis;
    var command = Jvm.newProcessBuilder(List.of(Main.class.getName()));
    command.command().addAll(List.of(options.split(" ")));
    command.command().addAll(List.of("-jvmArgs", "--enable-preview -XX:+StressLCM -XX:+StressGCM"));
    Process jcstress =
        command
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      int status = jcstress.waitFor();
      String report = Files.readString(log);
      assertThat(status).as(report).isZero();
      // It also exits with zero when it finds nothing to run.
      for (String test : List.of("Fetched", "Primed", "Forked")) {
        assertThat(report).contains("[OK] dev.batten.Publication." + test);
      }
    } finally {
      jcstress.descendants().forEach(ProcessHandle::destroyForcibly);
      jcstress.destroyForcibly();
    }
  }
}
