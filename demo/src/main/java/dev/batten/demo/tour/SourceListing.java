package dev.batten.demo.tour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An example's program in both languages, extracted from the sources that run.
 *
 * @param nodeCalls the calls that the JavaScript makes under Node, which {@code tour.mjs} checks
 * @param nodeResult what it returns there, which is checked too
 */
record SourceListing(String java, String javaScript, String nodeCalls, String nodeResult) {

  static SourceListing of(TourExample example) throws IOException {
    Matcher java =
        findMatch(
            "^  static Object %s\\(.*?\\{\\R(.*?)\\R  }$".formatted(example.getProgramName()),
            readResource("BatchPrograms.java")
                + readResource("SchedulePrograms.java")
                + readResource("StructuredPrograms.java"));
    Matcher javaScript =
        findMatch(
            "^  async %s\\(\\) \\{\\R(.*?)\\R    // calls: (.*?)\\R    // result: (.*?)$"
                .formatted(example.getProgramName()),
            readResource("tour.mjs"));
    return new SourceListing(
        java.group(1).stripIndent(),
        javaScript.group(1).stripIndent(),
        javaScript.group(2),
        javaScript.group(3));
  }

  private static Matcher findMatch(String regex, String source) {
    Matcher matcher = Pattern.compile(regex, Pattern.MULTILINE | Pattern.DOTALL).matcher(source);
    if (!matcher.find()) {
      throw new IllegalStateException("The tour's sources have nothing that matches " + regex);
    }
    return matcher;
  }

  private static String readResource(String resource) throws IOException {
    try (InputStream in =
        requireNonNull(SourceListing.class.getResourceAsStream(resource), resource)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
