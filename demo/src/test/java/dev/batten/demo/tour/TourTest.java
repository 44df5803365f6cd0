package dev.batten.demo.tour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchEvent;
import dev.batten.BatchScope;
import dev.batten.FlushReason;
import dev.batten.demo.CommandResult;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TourTest {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final BatchScope.Options NO_WINDOW = BatchScope.options().window(HOUR);
  private static final BatchScope.Options CHECKPOINT_ONLY = NO_WINDOW.grace(HOUR);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ONE_TICK           | users(3)                     | [user 1, user 2, user 3]
          PROMISE_ALL        | users(3)                     | [user 1, user 2, user 3]
          AWAIT_LOOP         | users(1), users(1), users(1) | [user 1, user 2, user 3]
          NEVER_AWAITED      | no call                      | done
          TASK_NEVER_AWAITED | users(1)                     | done
          CACHE_HIT          | no call                      | cached user
          SIBLING_FIELDS     | users(6), teams(2)           | user 1 of team 1 with user 11
          SLEEP_FIRST        | users(100)                   | 100 users
          CHECKPOINT         | users(2)                     | [user 1, user 2]
          MICROTASK_ORDER    | no call                      | [A, C, B]
          NESTED_SCOPES      | teams(3), users(6)           | 6 users
          """)
  void run_checkpointOnly_makesTheFewestCalls(TourExample example, String calls, String result)
      throws Exception {
    assertThat(example.run(CHECKPOINT_ONLY))
        .returns(calls.replace(")", ") at checkpoint"), ExampleResult::describeCalls)
        .returns(result, ExampleResult::result);
  }

  @Test
  void run_sleepingTasksWithDefaultGrace_shareCalls() throws Exception {
    var sizes =
        TourExample.SLEEP_FIRST.run(NO_WINDOW).batches().stream()
            .mapToInt(BatchEvent::size)
            .summaryStatistics();

    assertThat(sizes.getSum()).isEqualTo(100);
    assertThat(sizes.getCount()).isLessThan(50);
  }

  @Test
  void run_longGrace_waitsForSleepingTask() throws Exception {
    assertThat(TourExample.GRACE.run(NO_WINDOW))
        .returns("users(2) at checkpoint", ExampleResult::describeCalls)
        .returns("[user 1, user 20]", ExampleResult::result);
  }

  @Test
  void run_taskStaysBlocked_flushesAfterGrace() throws Exception {
    ExampleResult exampleResult = TourExample.GRACE_ENDS.run(NO_WINDOW);

    assertThat(exampleResult.describeCalls())
        .matches("users\\(1\\) at grace, users\\(1\\) at \\w+");
    assertThat(exampleResult.result()).isEqualTo("[user 1, user 2]");
  }

  @Test
  void run_linger_collectsKeyThatArrivesAfterGrace() throws Exception {
    assertThat(TourExample.LINGER.run(NO_WINDOW))
        .returns("users(2) at linger", ExampleResult::describeCalls)
        .returns("[user 1, user 20]", ExampleResult::result);
  }

  @Test
  void run_busyTask_flushesAfterWindow() throws Exception {
    ExampleResult exampleResult = TourExample.BUSY_TASK.run(BatchScope.options().grace(HOUR));

    assertThat(exampleResult.batches())
        .extracting(BatchEvent::reason)
        .containsExactly(FlushReason.WINDOW);
    assertThat(exampleResult.result()).isEqualTo("user 1, while the task was busy");
  }

  /** The slow loader takes an hour, so these end only if its call is dropped or interrupted. */
  @ParameterizedTest
  @CsvSource({
    "FAIL_FAST, failed: dev.batten.MissingKeyException",
    "RACE, user 1",
    "TIMEOUT, timed out"
  })
  void run_subtaskCancelled_dropsOrInterruptsItsCall(TourExample example, String result)
      throws Exception {
    ExampleResult exampleResult = example.run(NO_WINDOW);

    assertThat(exampleResult.result()).startsWith(result);
    assertThat(exampleResult.batches())
        .filteredOn(batch -> batch.loader().equals("slow"))
        .allSatisfy(batch -> assertThat(batch.failure()).isInstanceOf(InterruptedException.class));
  }

  @Test
  void sourceListing_example_containsOnlyItsOwnProgram() throws Exception {
    assertThat(SourceListing.of(TourExample.NEVER_AWAITED))
        .isEqualTo(
            new SourceListing(
                "users.defer(1);\nreturn \"done\";",
                "users.load(1);\nreturn 'done';",
                "users(1)",
                "done"));
  }

  @Test
  void tour_always_printsEveryExampleBesideItsJavaScript() {
    String out = CommandResult.getOutput("tour");

    for (String label : new String[] {"  Java ", "  JS ", "  Batten ", "  Node "}) {
      assertThat(out.lines())
          .filteredOn(line -> line.startsWith(label))
          .hasSameSizeAs(TourExample.values());
    }
    assertThat(out).contains("Node    100 times users(1) -> 100 users");
  }
}
