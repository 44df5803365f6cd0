package dev.batten;

import static dev.batten.testing.ChildJvm.runJvm;
import static dev.batten.testing.TestKeys.getFlushCount;
import static dev.batten.testing.TestKeys.newEchoLoader;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.spinUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.batten.spi.ScopeHandle;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.RecordingBatchFunction;
import dev.batten.testing.TaskLauncher;
import java.lang.classfile.ClassFile;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Promises about a JVM's start, heap and exit. */
@Tag("extended")
class ChildJvmTest {

  static final class ColdStart {
    static void main() {
      var backend = new RecordingBatchFunction();
      NO_WINDOW.map(range(1000), Loader.of(backend)::load);
      System.out.println("sizes " + backend.getSizes());
    }
  }

  static final class ColdStartWithDefaults {
    static void main() {
      var backend = new RecordingBatchFunction();
      var loader = Loader.of(backend);
      long startNanos = System.nanoTime();
      BatchScope.map(range(1000), loader::load);
      long windowCount = Duration.ofNanos(System.nanoTime() - startNanos).toMillis() / 100;
      assertThat(getFlushCount(loader, FlushReason.GRACE)).isZero();
      assertThat(getFlushCount(loader, FlushReason.WINDOW)).isLessThanOrEqualTo(windowCount);
      assertThat(getFlushCount(loader, FlushReason.CHECKPOINT)).isLessThanOrEqualTo(1);
      System.out.println("keys " + backend.getKeys().size());
    }
  }

  @Test
  void map_coldJvmWithoutWindow_makesOneCall() throws Exception {
    assertThat(runJvm(ColdStart.class)).contains("sizes [1000]");
  }

  @Test
  void map_coldJvmWithDefaultOptions_makesOneCallPerWindow() throws Exception {
    assertThat(runJvm(ColdStartWithDefaults.class)).contains("keys 1000");
  }

  static final class MillionItems {
    static void main() {
      Loader<Integer, Integer> echo = Loader.of(BatchFunction.positional(keys -> keys));
      List<Integer> inner = range(1000);
      List<Long> sums =
          BatchScope.map(
              range(1000),
              i ->
                  BatchScope.map(inner, j -> echo.load(1000 * i + j)).stream()
                      .mapToLong(key -> key)
                      .sum());
      System.out.println("sum " + sums.stream().mapToLong(sum -> sum).sum());
    }
  }

  @Test
  void map_millionNestedItems_fitsIn512Megabytes() throws Exception {
    assertThat(runJvm(MillionItems.class, "-Xmx512m")).contains("sum 499999500000");
  }

  static final class LongStreamOfRows {
    static void main() {
      Loader<Integer, Integer> echo = Loader.of(BatchFunction.positional(keys -> keys));
      var next = new AtomicInteger();
      BatchScope.run(() ->
          IntStream.range(0, 5_000_000)
              .boxed()
              .gather(BatchScope.mapping(1000, echo::load))
              .forEach(row -> next.compareAndSet(row, row + 1)));
      System.out.println("in order " + next);
    }
  }

  @Test
  void mapping_fiveMillionRows_fitsIn128Megabytes() throws Exception {
    assertThat(runJvm(LongStreamOfRows.class, "-Xmx128m")).contains("in order 5000000");
  }

  /** Uses each feature that has a timer or a queue, and keeps only the loaders. */
  static final class AfterTheLastScope {
    private static final ThreadLocal<Object> TENANT = new InheritableThreadLocal<>();
    private static final Map<WeakReference<Object>, String> REFERENCES = new ConcurrentHashMap<>();

    private static final List<Loader<Object, Object>> LOADERS =
        List.of(
            build(Loader.builder()),
            build(Loader.builder().timeout(HOUR).maxConcurrentCalls(1).rateLimit(1000, HOUR)),
            build(Loader.builder().shared().linger(Duration.ofMillis(1))));

    private static <T> T trackReference(String what, T object) {
      REFERENCES.put(new WeakReference<>(object), what);
      return object;
    }

    private static Loader<Object, Object> build(Loader.Builder<Object, Object> builder) {
      return builder.build(keys -> toResultMap(keys, _ -> trackReference("a value", new Object())));
    }

    private static void use(Loader<Object, Object> loader) throws Exception {
      Thread.currentThread()
          .setContextClassLoader(trackReference("a class loader", new URLClassLoader(new URL[0])));
      TENANT.set(trackReference("an identity", new Object()));
      BatchScope.Fn<Integer, Object, Exception> load =
          _ -> loader.load(trackReference("a key", new Object()));
      var options =
          NO_WINDOW
              .timeout(HOUR)
              .propagate(TENANT)
              .listener(trackReference("a listener", new BatchListener() {}));
      for (TaskLauncher launcher : TaskLauncher.values()) {
        options.call(() -> launcher.map(3, load));
      }
      options.serial().map(range(3), load);
      options.run(() -> loader.defer(trackReference("a dropped key", new Object())));
      try (ScopeHandle handle = options.open()) {
        handle.call(() -> load.apply(0));
      }
      load.apply(0);
      TENANT.remove();
      Thread.currentThread().setContextClassLoader(null);
    }

    static void main() throws Exception {
      for (var loader : LOADERS) {
        use(loader);
      }
      Awaitility.await()
          .atMost(Duration.ofSeconds(20))
          .untilAsserted(() -> {
            System.gc();
            REFERENCES.keySet().removeIf(reference -> reference.refersTo(null));
            assertThat(REFERENCES.values()).isEmpty();
          });

      System.out.println("nothing held");
    }
  }

  @Test
  void scopeEnd_lastScope_retainsNothingAndLetsJvmExit() throws Exception {
    assertThat(runJvm(AfterTheLastScope.class)).contains("nothing held");
  }

  @Test
  void classFiles_ofRuntime_useNoPreviewFeature() throws Exception {
    Path classes =
        Path.of(Loader.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (Stream<Path> files = Files.walk(classes)) {
      assertThat(files.filter(file -> file.toString().endsWith(".class")))
          .isNotEmpty()
          .allSatisfy(file -> {
            assertThat(ClassFile.of().parse(file).minorVersion()).isZero();
            assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                .doesNotContain("java/util/concurrent/StructuredTaskScope");
          });
    }
  }

  static final class BusyOnEveryCarrier {
    static void main() {
      var done = new AtomicBoolean();
      var loader = Loader.of(new RecordingBatchFunction());
      var shared = Loader.builder().shared().build(new RecordingBatchFunction());
      BatchScope.run(() -> {
        BatchScope.fork(() -> spinUntil(done));
        System.out.println("loaded " + loader.load(1) + loader.load(2) + shared.load(3));
        done.set(true);
      });
    }
  }

  @Test
  void load_busyTasksOnEveryCarrier_completes() throws Exception {
    assertThat(runJvm(BusyOnEveryCarrier.class, "-Djdk.virtualThreadScheduler.parallelism=1"))
        .contains("loaded v1v2v3");
  }

  static final class MapInAnInitialiser {
    private static final Loader<Integer, String> LOADER = Loader.of(new RecordingBatchFunction());

    static List<String> mapKeys() {
      return BatchScope.map(range(2), LOADER::load);
    }

    static final class Late {
      static final List<String> VALUES = mapKeys();
    }

    static void main() {
      System.out.println("early " + mapKeys());
      System.out.println("late " + BatchScope.map(range(10), _ -> Late.VALUES).getLast());
    }
  }

  @Test
  void map_initialiserPinsEveryCarrier_completes() throws Exception {
    assertThat(runJvm(MapInAnInitialiser.class, "-Djdk.virtualThreadScheduler.parallelism=2"))
        .contains("late [v0, v1]");
  }

  static final class PollingOnEveryCarrier {
    static void main() throws Exception {
      var loader = Loader.of(new RecordingBatchFunction());
      BatchScope.Fn<Integer, String, RuntimeException> poll =
          key -> {
            Pending<String> pending = loader.defer(key);
            while (!pending.isDone()) {
              Thread.onSpinWait();
            }
            return pending.get();
          };
      System.out.println(AsyncTask.start(() -> BatchScope.map(range(2), poll)).get());
    }
  }

  @Test
  void isDone_polledOnEveryCarrier_becomesTrue() throws Exception {
    assertThat(runJvm(PollingOnEveryCarrier.class, "-Djdk.virtualThreadScheduler.parallelism=1"))
        .contains("[v0, v1]");
  }

  static final class WithoutFlightRecorder {
    static void main() {
      System.out.println(BatchScope.map(range(2), newEchoLoader("echo")::load));
    }
  }

  @Test
  void map_noFlightRecorderModule_completes() throws Exception {
    assertThat(runJvm(WithoutFlightRecorder.class, "--limit-modules=java.se")).contains("[0, 1]");
  }

  static final class BranchingCycle {
    static void main() {
      System.out.println(catchThrowable(() -> BatchScopeTest.visitForever(3)));
    }
  }

  @Test
  void map_branchingRecursionOverCyclicData_throwsBeforeHeapIsFull() throws Exception {
    assertThat(runJvm(BranchingCycle.class, "-Xmx1g"))
        .contains("IllegalStateException: BatchScope.map is nested");
  }
}
