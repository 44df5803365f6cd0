package dev.batten.demo.tour;

import static dev.batten.demo.tour.TourLoaders.empty;
import static dev.batten.demo.tour.TourLoaders.slow;
import static dev.batten.demo.tour.TourLoaders.teams;
import static dev.batten.demo.tour.TourLoaders.users;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.StructuredTaskScope.Joiner.awaitAllSuccessfulOrThrow;
import static java.util.concurrent.StructuredTaskScope.Subtask.State.SUCCESS;

import dev.batten.BatchScope;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.StructuredTaskScope.Configuration;
import java.util.concurrent.StructuredTaskScope.Joiner;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Loads from the subtasks of a {@code StructuredTaskScope}. */
final class StructuredPrograms {
  private StructuredPrograms() {}

  static Object nestedScopes() throws InterruptedException {
    // With this factory the checkpoint is exact. Without it, it is a close estimate.
    var threads = BatchScope.threadFactory();
    UnaryOperator<Configuration> config = c -> c.withThreadFactory(threads);
    var members = ConcurrentHashMap.<String>newKeySet();
    try (var outer = StructuredTaskScope.open(awaitAllSuccessfulOrThrow(), config)) {
      for (int team : List.of(1, 2, 3)) {
        outer.fork(() -> {
          teams.load(team);
          try (var inner = StructuredTaskScope.open(awaitAllSuccessfulOrThrow(), config)) {
            inner.fork(() -> members.add(users.load(10 * team)));
            inner.fork(() -> members.add(users.load(10 * team + 1)));
            return inner.join();
          }
        });
      }
      outer.join();
      return members.size() + " users";
    }
  }

  static Object failFast() throws InterruptedException {
    try (var scope = StructuredTaskScope.open()) {
      scope.fork(() -> slow.load(1));
      scope.fork(() -> empty.load(1));
      scope.join();
      return "both loaded";
    } catch (StructuredTaskScope.FailedException e) {
      return "failed: " + e.getCause();
    }
  }

  static Object race() throws InterruptedException {
    var untilSuccess = Joiner.<String>allUntil(subtask -> subtask.state() == SUCCESS);
    try (var scope = StructuredTaskScope.open(untilSuccess)) {
      var subtasks =
          Stream.of(slow, empty, users).map(loader -> scope.fork(() -> loader.load(1))).toList();
      scope.join();
      return subtasks.stream().filter(each -> each.state() == SUCCESS).toList().getFirst().get();
    }
  }

  static Object timeout() throws InterruptedException {
    UnaryOperator<Configuration> config = c -> c.withTimeout(ofMillis(50));
    try (var scope = StructuredTaskScope.open(awaitAllSuccessfulOrThrow(), config)) {
      var subtask = scope.fork(() -> slow.load(1));
      scope.join();
      return subtask.get();
    } catch (StructuredTaskScope.TimeoutException _) {
      return "timed out";
    }
  }
}
