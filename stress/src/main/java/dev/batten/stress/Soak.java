package dev.batten.stress;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.ThreadLocalRandom;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code ./run soak}. */
@Command(
    name = "soak",
    description = {
      "Runs random programs with injected failures in three JVMs of 256 MB, at scheduler parallelism 1, 2 and"
          + " 16. Then restarts PostgreSQL under load."
    })
public final class Soak implements Callable<Integer> {
  private static final List<Integer> PARALLELISMS = List.of(1, 2, 16);
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(30);

  @Option(names = "--scopes", description = "Total number of scopes (default: ${DEFAULT-VALUE}).")
  private long scopeCount = 10_000_000;

  @Option(
      names = "--seconds",
      description = "Stop the random programs after this time, even with scopes left to open.")
  private int maxSeconds = Integer.MAX_VALUE;

  @Option(names = "--seed", description = "The first program's seed (default: random).")
  private long seed = ThreadLocalRandom.current().nextLong(1L << 48);

  @Option(names = "--no-postgres", description = "Skip the PostgreSQL restart.")
  private boolean noPostgres;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  @SuppressWarnings("UnusedVariable") // Read by picocli.
  private boolean help;

  /** Exits with 0 if every check passed, 1 if one failed, and 2 on bad usage. */
  public static void main(String[] args) {
    System.exit(new CommandLine(new Soak()).execute(args));
  }

  @Override
  public Integer call() throws Exception {
    if (scopeCount < 1 || maxSeconds < 1) {
      System.err.printf(
          "--scopes and --seconds must be at least 1, but were %d and %d%n",
          scopeCount, maxSeconds);
      return CommandLine.ExitCode.USAGE;
    }
    String url = System.getenv("BATTEN_POSTGRES_URL");
    String controlCommand = System.getenv("BATTEN_POSTGRES_CTL");
    if (!noPostgres && (url == null || controlCommand == null)) {
      System.err.println(
          "BATTEN_POSTGRES_URL and BATTEN_POSTGRES_CTL must be set: run under"
              + " scripts/with-postgres, or pass --no-postgres");
      return CommandLine.ExitCode.USAGE;
    }
    long start = System.nanoTime();
    System.out.printf("Up to %,d scopes from seed %d%n", scopeCount, seed);
    if (!runWorkers()) {
      return CommandLine.ExitCode.SOFTWARE;
    }
    if (!noPostgres) {
      System.out.println(new PostgresRestart(url, controlCommand).run());
    }
    System.out.printf("Passed in %d s%n", Duration.ofNanos(System.nanoTime() - start).toSeconds());
    return CommandLine.ExitCode.OK;
  }

  /**
   * The workers run concurrently, so that the operating system preempts them at arbitrary points.
   */
  private boolean runWorkers() throws InterruptedException {
    long workerScopeCount = Math.ceilDiv(scopeCount, PARALLELISMS.size());
    try (var workers = StructuredTaskScope.open()) {
      for (int i = 0; i < PARALLELISMS.size(); i++) {
        int parallelism = PARALLELISMS.get(i);
        long firstSeed = seed + i * workerScopeCount;
        workers.fork(() -> runWorker(parallelism, firstSeed, workerScopeCount));
      }
      workers.join();
      return true;
    } catch (StructuredTaskScope.FailedException e) {
      System.err.println("Failed: " + e.getCause());
      return false;
    }
  }

  private int runWorker(int parallelism, long firstSeed, long workerScopeCount)
      throws IOException, InterruptedException {
    Process worker =
        Jvm.newProcessBuilder(
                List.of(
                    "-Xms256m",
                    "-Xmx256m",
                    "-XX:+UseSerialGC",
                    "-XX:MarkSweepDeadRatio=0", // Otherwise a full collection retains some garbage.
                    "-XX:+ExitOnOutOfMemoryError",
                    "-Djdk.virtualThreadScheduler.parallelism=" + parallelism,
                    SoakWorker.class.getName(),
                    Long.toString(firstSeed),
                    Long.toString(workerScopeCount),
                    Duration.ofSeconds(maxSeconds).toString()))
            .redirectErrorStream(true)
            .start();
    String name = "parallelism %2d".formatted(parallelism);
    try (var output = worker.inputReader()) {
      for (String line; (line = output.readLine()) != null && !Thread.interrupted(); ) {
        System.out.println(name + ": " + line);
        if (line.equals(SoakWorker.PASSED)) {
          if (!worker.waitFor(EXIT_TIMEOUT)) {
            throw new AssertionError(name + ": a thread kept the JVM alive after the last scope");
          }
          return worker.exitValue();
        }
      }
      throw new AssertionError(name + ": see its output above");
    } finally {
      worker.destroyForcibly();
    }
  }
}
