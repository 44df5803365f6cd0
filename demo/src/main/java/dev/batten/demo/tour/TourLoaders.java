package dev.batten.demo.tour;

import static dev.batten.BatchFunction.positional;

import dev.batten.BatchFunction;
import dev.batten.Loader;
import java.time.Duration;
import java.util.Map;

/** The loaders that the tour's programs use. */
final class TourLoaders {
  static final Loader<Integer, String> users =
      Loader.builder().name("users").build(newPrefixFunction("user"));
  static final Loader<Integer, String> teams =
      Loader.builder().name("teams").build(newPrefixFunction("team"));

  /** Has no rows. */
  static final Loader<Integer, String> empty = Loader.builder().name("empty").build(_ -> Map.of());

  /** Takes an hour to return. Without interruptCalls(), a started call would run to completion. */
  static final Loader<Integer, String> slow =
      Loader.builder()
          .name("slow")
          .interruptCalls()
          .build(ids -> {
            Thread.sleep(Duration.ofHours(1));
            return newPrefixFunction("slow").fetch(ids);
          });

  private TourLoaders() {}

  /** Returns a function that maps key 7 to, for example, "user 7". */
  static BatchFunction<Integer, String> newPrefixFunction(String prefix) {
    return positional(ids -> ids.stream().map(id -> prefix + " " + id).toList());
  }
}
