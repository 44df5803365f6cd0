package example;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Loads 100 keys through a loader, and prints the numbers of results and calls. */
public class LoaderMain {
  static final List<Integer> IDS = IntStream.range(0, 100).boxed().toList();

  public static void main(String[] args) {
    disableTimers();
    Loader<Integer, String> names =
        Loader.of(BatchFunction.positional(ids -> ids.stream().map(id -> "user " + id).toList()));

    List<String> rows = BatchScope.map(IDS, names::load);

    System.out.println(rows.size() + " rows, " + names.stats().calls() + " query");
  }

  /** Makes the number of calls independent of the machine's speed. */
  static void disableTimers() {
    BatchScope.options().window(Duration.ofHours(1)).grace(Duration.ofHours(1)).installAsDefault();
  }
}
