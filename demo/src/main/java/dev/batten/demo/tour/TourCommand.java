package dev.batten.demo.tour;

import dev.batten.BatchScope;
import dev.batten.demo.DemoCommand;
import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine.Command;

/** Runs each example, and prints its calls and result beside Node's. */
@Command(
    name = "tour",
    description = "Runs short programs that show when a batch is sent, beside their JavaScript.")
public final class TourCommand extends DemoCommand {

  @Override
  protected void run(PrintWriter out) throws IOException, InterruptedException {
    out.println("Each Java program runs now, as the body of a BatchScope with default options.");
    out.println("The Node lines were recorded with the npm package dataloader 2.2.3.");
    out.println("users(3) is one call of the loader \"users\", with 3 keys.");
    out.println("The loader \"slow\" blocks for an hour, and is built with interruptCalls().");
    int number = 0;
    for (TourExample example : TourExample.values()) {
      SourceListing listing = SourceListing.of(example);
      out.printf("%n%d. %s%n%n", ++number, example.getTitle());
      printCode("Java", listing.java(), out);
      printCode("JS", listing.javaScript(), out);
      ExampleResult exampleResult = example.run(BatchScope.options());
      out.printf("  Batten  %s -> %s%n", exampleResult.describeCalls(), exampleResult.result());
      out.printf("  Node    %s -> %s%n", listing.nodeCalls(), listing.nodeResult());
    }
  }

  private static void printCode(String language, String code, PrintWriter out) {
    out.printf("  %-8s%s%n", language, code.indent(10).stripLeading());
  }
}
