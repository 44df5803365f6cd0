package dev.batten.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  @TempDir Path directory;

  @Test
  void report_defaultDatabase_printsCostsRowsAndTimelineAndWritesPage() {
    Path page = directory.resolve("new/timeline.html");

    String out =
        CommandResult.getOutput("--warm-up", "0", "--orders", "20", "--page", page.toString());

    assertThat(out)
        .contains("embedded H2 over loopback TCP", "All reports are equal", page.toUri().toString())
        .contains("Order 1, Customer#000000370 (JAPAN), total 172,799.49")
        .containsPattern("naive N\\+1 +208 ")
        .containsPattern("java-dataloader +5 .* customers 20, lines 20, nations")
        .containsPattern("(?s)timeline of BatchScope.map:.*suppliers")
        .doesNotContain("simulated");
    assertThat(page).content().contains("customers", "suppliers");
  }

  @Test
  void report_latencyOption_printsTheLatency() {
    String out =
        CommandResult.getOutput(
            "--warm-up",
            "0",
            "--orders",
            "1",
            "--latency",
            "2",
            "--page",
            directory + "/page.html");

    assertThat(out).contains("simulated latency of 2 ms");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --nonsense           | Unknown option: '--nonsense'
          nonsense             | Unmatched argument
          --latency -1         | from 0 to 1000, but got '-1'
          --latency soon       | from 0 to 1000, but got 'soon'
          --warm-up 60001      | from 0 to 60000, but got '60001'
          --orders 0           | from 1 to 15000, but got '0'
          --orders 99999999999 | from 1 to 15000, but got '99999999999'
          server --clients 201 | from 1 to 200, but got '201'
          --latency 1 server   | Put --latency after 'server'
          --jdbc-url jdbc:h2:mem:other?password=hunter2 | expected jdbc:postgresql://
          --jdbc-url jdbc:postgresql://127.0.0.1:port/db?password=hunter2 | expected jdbc:postgresql://
          """)
  void execute_invalidOption_printsOneLine(String args, String message) {
    CommandResult result = CommandResult.execute(args.split(" ", -1));

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).hasLineCount(1).contains(message, "--help").doesNotContain("hunter2");
  }

  @Test
  void report_unreachableDatabase_printsOneLine() throws Exception {
    try (var notListening = new Socket()) {
      notListening.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
      String address = "127.0.0.1:" + notListening.getLocalPort();

      CommandResult result =
          CommandResult.execute(
              "--jdbc-url", "jdbc:postgresql://" + address + "/db?password=hunter2");

      assertThat(result.exitCode()).isEqualTo(1);
      assertThat(result.err())
          .hasLineCount(1)
          .startsWith("Cannot use the database")
          .doesNotContain("hunter2");
    }
  }

  @Test
  void report_unwritablePage_printsOneLine() throws Exception {
    Path file = Files.createFile(directory.resolve("file"));

    CommandResult result =
        CommandResult.execute("--warm-up", "0", "--orders", "1", "--page", file + "/page.html");

    assertThat(result.exitCode()).isEqualTo(1);
    assertThat(result.err()).hasLineCount(1).contains("choose another --page");
  }
}
