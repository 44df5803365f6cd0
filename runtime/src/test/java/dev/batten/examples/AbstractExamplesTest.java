package dev.batten.examples;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.examples.BlogRepository.Post;
import dev.batten.examples.BlogRepository.Team;
import dev.batten.examples.BlogRepository.User;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Provides the loaders and data that the manual's examples refer to. The examples show no options,
 * so this class sets the default window and grace period to an hour: call counts then do not depend
 * on timing.
 */
@Isolated
abstract class AbstractExamplesTest {
  final BlogRepository repository = new BlogRepository();
  final List<Post> posts = BlogRepository.createPosts(1_000);
  final Loader<Long, User> users = Loader.builder().name("users").build(repository::findUsers);
  final Loader<Long, Team> teams = Loader.builder().name("teams").build(repository::findTeams);

  private Runnable restoreDefaults;

  @BeforeEach
  void disableTimers() {
    Duration hour = Duration.ofHours(1);
    restoreDefaults = BatchScope.options().window(hour).grace(hour).installAsDefault();
  }

  @AfterEach
  void restoreDefaults() {
    restoreDefaults.run();
  }
}
