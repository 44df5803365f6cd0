package dev.batten.demo;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that prints to its command line's output, and fails by throwing. */
public abstract class DemoCommand implements Callable<Integer> {

  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Spec
  private CommandSpec spec;

  protected abstract void run(PrintWriter out) throws Exception;

  @Override
  public final Integer call() throws Exception {
    run(spec.commandLine().getOut());
    return ExitCode.OK;
  }
}
