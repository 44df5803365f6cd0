package dev.batten.internal.context;

import static dev.batten.testing.ChildJvm.runJvm;
import static dev.batten.testing.TestKeys.echo;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.HOUR;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.testing.RecordingBatchFunction;
import dev.batten.testing.TaskLauncher;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Loads in a static initialiser. Its thread is pinned, threads that touch the class are too, and a
 * lambda of that class can run on no other thread. Each program has a JVM of its own to freeze.
 */
@Tag("extended")
class StaticInitialiserTest {
  private static final Loader<Integer, String> LOADER = Loader.of(new RecordingBatchFunction());

  @ParameterizedTest
  @ValueSource(
      classes = {
        TouchedByTenTasks.class,
        UsedBefore.class,
        OwnLambdas.class,
        CallReportsWaiting.class
      })
  void load_inStaticInitialiser_completes(Class<?> program) throws Exception {
    assertThat(runJvm(program, "-Djdk.virtualThreadScheduler.parallelism=2")).contains("finished");
  }

  static final class TouchedByTenTasks {
    static final class ByMap {
      static final String VALUE = LOADER.load(1);
    }

    static final class ByPlainSubtasks {
      static final String VALUE = LOADER.load(1) + LOADER.load(2);
    }

    static final class Shared {
      static final String VALUE =
          Loader.builder().shared().build(new RecordingBatchFunction()).load(1);
    }

    static final class Nested {
      static final List<String> VALUE = BatchScope.map(range(3), LOADER::load);
    }

    static void main() throws Exception {
      assertThat(BatchScope.map(range(10), _ -> ByMap.VALUE)).containsOnly("v1");
      System.out.println("map");
      assertThat(BatchScope.call(() -> TaskLauncher.PLAIN.map(10, _ -> ByPlainSubtasks.VALUE)))
          .containsOnly("v1v2");
      System.out.println("plain subtasks");
      assertThat(BatchScope.map(range(10), _ -> Shared.VALUE)).containsOnly("v1");
      System.out.println("shared");
      assertThat(BatchScope.map(range(10), _ -> Nested.VALUE)).containsOnly(expectedValues(3));
      System.out.println("finished");
    }
  }

  /** Batten has seen these loaders in ordinary use, so it finds out only once a load is stuck. */
  static final class UsedBefore {
    static final Loader<Integer, String> SHARED =
        Loader.builder().shared().build(new RecordingBatchFunction());

    static final class Loading {
      static final String VALUE = LOADER.defer(1).get() + LOADER.loadAll(List.of(2, 3));
    }

    static final class InANestedScope {
      static final String VALUE = BatchScope.call(() -> LOADER.load(1) + SHARED.load(2));
    }

    static void main() {
      assertThat(BatchScope.call(() -> LOADER.load(0) + SHARED.load(0))).isEqualTo("v0v0");
      assertThat(BatchScope.map(range(10), _ -> Loading.VALUE)).containsOnly("v1[v2, v3]");
      System.out.println("loading");
      assertThat(BatchScope.map(range(10), _ -> InANestedScope.VALUE)).containsOnly("v1v2");
      System.out.println("finished");
    }
  }

  /** From JDK 26, a thread that waits for a class's initialisation is WAITING, as on a latch. */
  static final class CallReportsWaiting {
    private static final CountDownLatch INITIALISED = new CountDownLatch(1);

    /** The timeout gives each call a thread of its own. */
    private static final Loader<Integer, Integer> NUMBERS =
        Loader.builder()
            .timeout(HOUR)
            .build(keys -> {
              if (keys.contains(2) && Thread.currentThread().isVirtual()) {
                INITIALISED.await();
              }
              return echo(keys);
            });

    static final class Constants {
      static final int VALUE = BatchScope.call(() -> NUMBERS.load(2));
    }

    static void main() {
      assertThat(BatchScope.call(() -> NUMBERS.load(1))).isOne();
      assertThat(Constants.VALUE).isEqualTo(2);
      INITIALISED.countDown();
      System.out.println("finished");
    }
  }

  static final class OwnLambdas {
    static final class Scopeless {
      static final Loader<Integer, String> OWN = Loader.of(keys -> Map.of(keys.getFirst(), "own"));
      static final String VALUE = OWN.load(1);
    }

    static final class InAScope {
      static final Loader<Integer, String> OWN = Loader.of(keys -> Map.of(keys.getFirst(), "own"));
      static final String VALUE = BatchScope.call(() -> OWN.load(1));
    }

    static final class InATask {
      static final Loader<Integer, String> OWN = Loader.of(keys -> Map.of(keys.getFirst(), "own"));
      static final String VALUE = OWN.load(1);
    }

    static final class Mapping {
      static final List<String> VALUE = BatchScope.map(range(3), i -> LOADER.load(i) + "!");
    }

    static final class Streaming {
      static final List<String> VALUE =
          Stream.of(1).gather(BatchScope.mapping(5, i -> LOADER.load(i) + "!")).toList();
    }

    static final class Adapted {
      static final Loader<Integer, String> OWN =
          Loader.builder()
              .shared()
              .maxConcurrentCalls(1)
              .build(BatchFunction.positional(_ -> List.of("own")));
      static final String VALUE = OWN.load(1) + BatchScope.call(() -> OWN.load(2));
    }

    static final class Forking {
      static final String VALUE =
          BatchScope.call(() -> BatchScope.fork(() -> LOADER.load(1)).get());
    }

    static void main() {
      assertThat(Scopeless.VALUE).isEqualTo("own");
      System.out.println("scopeless");
      assertThat(InAScope.VALUE).isEqualTo("own");
      System.out.println("in a scope");
      assertThat(BatchScope.map(range(10), _ -> InATask.VALUE)).containsOnly("own");
      System.out.println("in a task");
      assertThat(Mapping.VALUE).containsExactly("v0!", "v1!", "v2!");
      System.out.println("map");
      Loader<Integer, String> earlier =
          Loader.of(BatchFunction.positional(_ -> List.of("earlier")));
      assertThat(Stream.of(1).gather(BatchScope.mapping(5, earlier::load)))
          .containsExactly("earlier");
      assertThat(Streaming.VALUE).containsExactly("v1!");
      System.out.println("mapping");
      assertThat(Adapted.VALUE).isEqualTo("ownown");
      System.out.println("adapter");
      assertThat(Forking.VALUE).isEqualTo("v1");
      System.out.println("finished");
    }
  }
}
