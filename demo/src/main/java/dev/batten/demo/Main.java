package dev.batten.demo;

import dev.batten.demo.graphql.GraphQlCommand;
import dev.batten.demo.report.ReportCommand;
import dev.batten.demo.server.ServerCommand;
import dev.batten.demo.tour.TourCommand;
import java.sql.SQLException;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;

/** Runs the demo that the arguments name. Errors of usage are reported in one line. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    System.exit(createCommandLine().execute(args));
  }

  /** Returns the order report, with the other demos as its subcommands. */
  public static CommandLine createCommandLine() {
    return new CommandLine(new ReportCommand())
        .addSubcommand(new GraphQlCommand())
        .addSubcommand(new ServerCommand())
        .addSubcommand(new TourCommand())
        .setExecutionStrategy(Main::execute)
        .setParameterExceptionHandler((e, _) -> reportUsage(e))
        .setExecutionExceptionHandler((e, command, _) -> reportFailure(e, command));
  }

  private static int execute(ParseResult parsed) {
    if (parsed.hasSubcommand() && !parsed.matchedOptions().isEmpty()) {
      throw new ParameterException(
          parsed.commandSpec().commandLine(),
          "Put %s after '%s'"
              .formatted(
                  parsed.matchedOptions().getFirst().longestName(),
                  parsed.subcommand().commandSpec().name()));
    }
    return new RunLast().execute(parsed);
  }

  private static int reportUsage(ParameterException e) {
    CommandLine command = e.getCommandLine();
    String name = command.getCommandSpec().qualifiedName();
    printLine(command, "%s (see %s --help)".formatted(e.getMessage(), name));
    return ExitCode.USAGE;
  }

  private static int reportFailure(Exception e, CommandLine command) throws Exception {
    for (Throwable cause = e; cause != null; cause = cause.getCause()) {
      if (cause instanceof DemoException) {
        printLine(command, String.valueOf(cause.getMessage()));
        return ExitCode.SOFTWARE;
      }
      if (cause instanceof SQLException) {
        printLine(command, "Cannot use the database: " + cause.getMessage());
        return ExitCode.SOFTWARE;
      }
    }
    throw e;
  }

  private static void printLine(CommandLine command, String message) {
    command.getErr().println(message.replaceAll("\\s*\\R\\s*", " "));
  }
}
