package dev.batten.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;

/** What a command line printed, and its exit code. */
public record CommandResult(int exitCode, String out, String err) {

  public static CommandResult execute(String... args) {
    var out = new StringWriter();
    var err = new StringWriter();
    int exitCode =
        Main.createCommandLine()
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(args);
    return new CommandResult(exitCode, out.toString(), err.toString());
  }

  /** Runs a command line, asserts that it succeeded, and returns its standard output. */
  public static String getOutput(String... args) {
    CommandResult result = execute(args);
    assertThat(result.exitCode).as(result.err).isZero();
    return result.out;
  }
}
