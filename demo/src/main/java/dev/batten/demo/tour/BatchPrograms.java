package dev.batten.demo.tour;

import static dev.batten.demo.tour.TourLoaders.teams;
import static dev.batten.demo.tour.TourLoaders.users;

import dev.batten.BatchScope;
import dev.batten.Pending;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** What joins a batch, and what does not. {@link TourExample} runs each method in a new scope. */
final class BatchPrograms {
  private BatchPrograms() {}

  static Object oneTick() {
    Pending<String> a = users.defer(1);
    Pending<String> b = users.defer(2);
    Pending<String> c = users.defer(3);
    return List.of(a.get(), b.get(), c.get());
  }

  static Object promiseAll() {
    return BatchScope.map(List.of(1, 2, 3), id -> users.load(id));
  }

  static Object awaitLoop() {
    List<String> names = new ArrayList<>();
    for (int id = 1; id <= 3; id++) {
      names.add(users.load(id));
    }
    return names;
  }

  static Object neverAwaited() {
    users.defer(1);
    return "done";
  }

  static Object taskNeverAwaited() {
    BatchScope.fork(() -> users.load(1));
    return "done";
  }

  static Object cacheHit() {
    users.prime(1, "cached user");
    users.defer(2);
    return users.load(1);
  }

  static Object siblingFields() {
    // { posts { author { team } editor } }
    return BatchScope.map(
            List.of(1, 2, 3),
            post -> {
              var author = BatchScope.fork(() -> users.load(post) + " of " + teams.load(post % 2));
              var editor = BatchScope.fork(() -> users.load(post + 10));
              return author.get() + " with " + editor.get();
            })
        .getFirst();
  }

  static Object sleepFirst() throws InterruptedException {
    List<Integer> ids = IntStream.range(0, 100).boxed().toList();
    List<String> names =
        BatchScope.map(
            ids,
            id -> {
              Thread.sleep(10);
              return users.load(id);
            });
    return names.size() + " users";
  }
}
