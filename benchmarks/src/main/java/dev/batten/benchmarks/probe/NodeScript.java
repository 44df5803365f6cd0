package dev.batten.benchmarks.probe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.batten.benchmarks.model.Directories;
import dev.batten.benchmarks.model.Measurement;
import dev.batten.benchmarks.model.Prerequisite;
import dev.batten.benchmarks.model.Sample;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.Scanner;
import java.util.stream.Stream;

/**
 * Runs a scenario of {@code dataloader.mjs}, which uses the npm package {@code dataloader}. Each
 * iteration starts a Node process, which does its own warm-up.
 *
 * @param scenario the name of a request function in the script
 * @param parameters a JSON object that is passed to that function
 */
public record NodeScript(String scenario, String parameters, int clientCount)
    implements Measurement {

  /** Installs the packages that the repository's {@code package.json} lists. */
  public static final Prerequisite NODE =
      () -> {
        runCommand("npm", "install");
        return "Node " + runCommand("node", "--version");
      };

  public static boolean isNodeInstalled() {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
        .anyMatch(directory -> Files.isExecutable(Path.of(directory, "node")));
  }

  @Override
  public Sample measure(Duration duration) throws Exception {
    String script;
    try (var in = requireNonNull(NodeScript.class.getResourceAsStream("dataloader.mjs"))) {
      script = new String(in.readAllBytes(), UTF_8);
    }
    String output =
        runCommand(
            "node", "-e", script, scenario, parameters, "" + clientCount, "" + duration.toMillis());
    try (var values = new Scanner(output).useLocale(Locale.ROOT)) {
      return new Sample(
          values.nextDouble(),
          new Sample.Timing(values.nextDouble(), values.nextDouble()),
          new Sample.Latency(values.nextDouble(), values.nextDouble(), values.nextDouble()),
          values.nextDouble(),
          0);
    }
  }

  @Override
  public void warmUp(Duration duration) {}

  @Override
  public Optional<Prerequisite> getPrerequisite() {
    return Optional.of(NODE);
  }

  private static String runCommand(String... command) throws IOException, InterruptedException {
    var process =
        new ProcessBuilder(command)
            .directory(Directories.BUILD.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.waitFor() != 0) {
      throw new IOException(command[0] + " failed: " + output);
    }
    return output;
  }
}
