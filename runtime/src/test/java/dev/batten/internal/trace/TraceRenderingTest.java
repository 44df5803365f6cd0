package dev.batten.internal.trace;

import static dev.batten.FlushReason.CHECKPOINT;
import static dev.batten.FlushReason.GRACE;
import static dev.batten.FlushReason.WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchEvent;
import dev.batten.FlushReason;
import dev.batten.Loader;
import dev.batten.Trace;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.Test;

/** Feeds a recorder made-up events, so that times and sizes are exact. */
class TraceRenderingTest {
  /** The clock wraps around within each test, as System.nanoTime() may. */
  private static final long ORIGIN = Long.MAX_VALUE - Duration.ofMillis(5).toNanos();

  private final Trace.Recorder recorder = Trace.recorder();

  @Test
  void timeline_twoCalls_showsTotalsAndRows() {
    recorder.onLoad("users", 1200, 200, false);
    recorder.onLoad("teams", 7, 0, false);
    recordCall(call("users", 1000, CHECKPOINT, 0, 4, 12, 10));
    recordCall(call("teams", 7, GRACE, 16, 8, 8, 11));

    assertThat(recorder.trace().timeline())
        .isEqualTo(
            """
            1,207 loads, 2 calls over 32.0 ms

            loader  loads  hits  calls   keys  failures
            users   1,200   200      1  1,000         0
            teams       7     0      1      7         0

            call    keys  reason       queued  running   . queued  # running
            users  1,000  checkpoint  4.00 ms  12.0 ms  |....############                |
            teams      7  grace       8.00 ms  8.00 ms  |                ........########|
            """);
  }

  @Test
  void timeline_emptyTrace_showsZeroTotals() {
    assertThat(recorder.trace().timeline()).isEqualTo("0 loads, 0 calls\n");
    assertThat(parsePage().body().text()).isEqualTo("0 loads, 0 calls");
  }

  @Test
  void timeline_zeroDuration_drawsCall() {
    recordCall(call("users", 2, CHECKPOINT, 0, 0, 0, 10));

    assertThat(recorder.trace().timeline()).contains("|#  ");
    assertThat(parsePage().select(".call").outerHtml()).isNotEmpty().doesNotContain("NaN");
  }

  @Test
  void html_overlappingCalls_stacksThemInLoaderLane() {
    recordCall(call("users", 5, CHECKPOINT, 0, 10, 30, 10));
    recordCall(call("users", 3, CHECKPOINT, 0, 11, 29, 10));
    recordCall(call("teams", 2, CHECKPOINT, 40, 0, 10, 11));
    recordCall(call("users", 4, CHECKPOINT, 50, 25, 25, 12));

    Document page = parsePage();

    assertThat(page.select(".lane h2").eachText()).containsExactly("users", "teams");
    assertThat(page.select("section.lane").getFirst().select(".call").eachAttr("style"))
        .containsExactly(
            "--row:0;left:0.00000%;width:40.00000%",
            "--row:1;left:0.00000%;width:40.00000%", "--row:0;left:50.00000%;width:50.00000%");
    assertThat(page.select(".call b").getFirst().attr("style")).isEqualTo("width:75.00000%");
    assertThat(page.select(".tick.z1").eachText()).startsWith("0 ms", "10 ms").endsWith("90 ms");
    assertThat(page.select("script, link, [src], [href]")).isEmpty();
  }

  @Test
  void html_markupInNames_escapesItAndOmitsFailureMessages() {
    String name = "<img src=x>\"&amp; %s";
    recordCall(
        new BatchEvent(
            name + "\n\u001b[2J",
            2,
            WINDOW,
            ORIGIN,
            Duration.ofMillis(1),
            Duration.ofMillis(1),
            new IOException("no row for secret-key"),
            name + "\r",
            new StackTraceElement(name, "<init>", name, 1),
            null));

    Document page = parsePage();

    assertThat(page.select("img")).isEmpty();
    assertThat(page.select("h2").text()).startsWith(name);
    assertThat(page.select(".call.failed").attr("title")).contains("held by " + name, "<init>");
    assertThat(page.select(".warnings").text()).contains("held by " + name);
    assertThat(recorder.trace().html()).doesNotContain("secret-key");
    assertThat(recorder.trace().timeline())
        .contains(name, "threw java.io.IOException")
        .doesNotContain("secret-key", "\u001b", "\r");
  }

  @Test
  void recorder_beyondCallLimit_countsWithoutRetaining() {
    for (int i = 0; i < 10_000; i++) {
      recordCall(call("users", 2, CHECKPOINT, 2 * i, 1, 1, 10));
    }
    for (int i = 10_000; i < 12_500; i++) {
      recordCall(call("users", 1, CHECKPOINT, 2 * i, 1, 1, 77));
    }

    Trace trace = recorder.trace();

    assertThat(trace.calls()).isEqualTo(12_500);
    assertThat(trace.batches()).hasSize(10_000);
    assertThat(trace.warnings()).singleElement().asString().contains("2,500", "Report.java:77");
    assertThat(trace.timeline()).contains("the first 10,000 are drawn", "and 12,470 more calls");
    assertThat(trace.timeline().lines()).hasSizeLessThan(45);
    assertThat(parsePage().select(".call")).hasSize(10_000);
  }

  @Test
  void recorder_beyondLoaderLimit_groupsRestAndRejectsAssertions() {
    for (int i = 0; i < 1_200; i++) {
      recordCall(call("loader " + i, 2, CHECKPOINT, i, 0, 1, 10));
    }

    Trace trace = recorder.trace();

    assertThat(trace.calls()).isEqualTo(1_200);
    assertThat(trace.calls(newNamedLoader("loader 999"))).isOne();
    assertThatThrownBy(() -> trace.assertCalls(newNamedLoader("loader 1000"), 0))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("first 1,000 loader names");
    assertThat(parsePage().select("section.lane").getLast().select(".call")).hasSize(200);
  }

  @Test
  void assertBatched_beyondLineLimit_fails() {
    for (int line = 1; line <= 1_001; line++) {
      recordCall(call("users", 1, CHECKPOINT, line, 0, 1, line));
    }

    assertThatThrownBy(recorder.trace()::assertBatched).hasMessageContaining("Too many lines");
  }

  @Test
  void warnings_largerCallFromSameLine_endsSequence() {
    int[] sizes = {1, 1, 2, 1, 1};
    for (int i = 0; i < sizes.length; i++) {
      recordCall(call("users", sizes[i], CHECKPOINT, 2 * i, 1, 1, 10));
    }
    assertThat(recorder.trace().warnings()).isEmpty();

    recordCall(call("users", 1, GRACE, 20, 1, 1, 10));
    assertThat(recorder.trace().warnings())
        .singleElement()
        .asString()
        .contains("3 one-key calls", "grace");
    assertThat(parsePage().select(".call.run")).hasSize(5);
  }

  private Document parsePage() {
    return Jsoup.parse(recorder.trace().html());
  }

  private void recordCall(BatchEvent call) {
    recorder.onCallStart(call);
    recorder.onCallEnd(call);
  }

  private static Loader<Integer, Integer> newNamedLoader(String name) {
    return Loader.builder().name(name).build(_ -> Map.of());
  }

  /** Times are in milliseconds. */
  private static BatchEvent call(
      String loader,
      int size,
      FlushReason reason,
      int requestedAt,
      int queued,
      int running,
      int line) {
    return new BatchEvent(
        loader,
        size,
        reason,
        ORIGIN + Duration.ofMillis(requestedAt).plusMillis(queued).toNanos(),
        Duration.ofMillis(queued),
        Duration.ofMillis(running),
        null,
        null,
        new StackTraceElement("shop.Report", "render", "Report.java", line),
        null);
  }
}
