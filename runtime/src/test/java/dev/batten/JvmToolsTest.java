package dev.batten;

import static dev.batten.testing.TestKeys.echo;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.HOUR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Flight Recorder and thread dumps show. */
class JvmToolsTest {
  @TempDir Path directory;

  private final CountDownLatch release = new CountDownLatch(1);
  private final Loader<Integer, Integer> stuck =
      Loader.builder()
          .name("stuck")
          .build(ids -> {
            release.await();
            return echo(ids);
          });

  @Test
  void flightRecorder_scopesAndCalls_recordsOneEventEach() throws IOException {
    Loader<Integer, Integer> slow =
        Loader.builder()
            .name("slow")
            .build(ids -> {
              Thread.sleep(20);
              return echo(ids);
            });
    Loader<Integer, Integer> failing =
        Loader.builder()
            .name("failing")
            .build(_ -> {
              throw new IOException();
            });
    Path file = directory.resolve("batten.jfr");

    try (var recording = new jdk.jfr.Recording()) {
      recording.enable("dev.batten.Scope");
      recording.enable("dev.batten.Call");
      recording.start();
      CHECKPOINT_ONLY.map(range(7), id -> slow.load(slow.load(id) % 2 + 100));
      assertThatThrownBy(() -> CHECKPOINT_ONLY.serial().run(() -> failing.load(1)))
          .isInstanceOf(LoadException.class);
      slow.loadAll(range(3));
      recording.stop();
      recording.dump(file);
    }

    List<RecordedEvent> calls = readEvents(file, "dev.batten.Call");
    assertThat(calls)
        .extracting(
            call -> call.getString("loader"),
            call -> call.getInt("size"),
            call -> call.getString("reason"),
            call -> call.getBoolean("failed"))
        .containsExactlyInAnyOrder(
            tuple("slow", 7, "CHECKPOINT", false),
            tuple("slow", 2, "CHECKPOINT", false),
            tuple("failing", 1, "CHECKPOINT", true),
            tuple("slow", 3, "DIRECT", false));
    assertThat(calls)
        .allMatch(call -> call.getDuration("queued").isPositive())
        .filteredOn(call -> !call.getBoolean("failed"))
        .allMatch(call -> call.getDuration().toMillis() >= 15);
    assertThat(readEvents(file, "dev.batten.Scope"))
        .extracting(scope -> scope.getInt("batches"), scope -> scope.getBoolean("serial"))
        .containsExactlyInAnyOrder(tuple(2, false), tuple(1, true));
  }

  @ParameterizedTest(name = "virtual: {0}")
  @ValueSource(booleans = {true, false})
  void load_callerParked_showsLoaderAsBlockerAndKeepsName(boolean virtual) throws Exception {
    var load =
        new FutureTask<>(() -> {
          CHECKPOINT_ONLY.timeout(HOUR).run(() -> stuck.load(987_654));
          return Thread.currentThread().getName();
        });
    Thread thread =
        (virtual ? Thread.ofVirtual() : Thread.ofPlatform()).name("request").start(load);

    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> {
            assertThat(String.valueOf(LockSupport.getBlocker(thread)))
                .contains("Loader 'stuck'")
                .doesNotContain("987654");
            assertThat(dumpThreads()).contains("\"request\"");
          });
    } finally {
      release.countDown();
    }

    assertThat(load.get()).isEqualTo("request");
  }

  @Test
  void threadDump_parkedTasks_namesLoaderAndCall() throws Exception {
    var load = new FutureTask<>(() -> CHECKPOINT_ONLY.map(range(3), stuck::load));
    Thread.ofVirtual().start(load);

    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> {
            String dump = dumpThreads();
            assertThat(dump).contains("\"batten-call stuck\"");
            assertThat(dump.lines().filter(line -> line.contains("awaiting Loader 'stuck'\"")))
                .hasSize(3);
          });
    } finally {
      release.countDown();
    }

    assertThat(load.get()).isEqualTo(range(3));
  }

  private static List<RecordedEvent> readEvents(Path file, String name) throws IOException {
    return RecordingFile.readAllEvents(file).stream()
        .filter(event -> event.getEventType().getName().equals(name))
        .toList();
  }

  /** Returns what {@code jcmd Thread.dump_to_file} writes. */
  private String dumpThreads() throws IOException {
    Path file = directory.resolve("threads.txt");
    Files.deleteIfExists(file);
    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
        .dumpThreads(file.toString(), ThreadDumpFormat.TEXT_PLAIN);
    return Files.readString(file);
  }
}
