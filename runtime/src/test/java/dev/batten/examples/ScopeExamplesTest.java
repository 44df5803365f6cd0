package dev.batten.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.examples.BlogRepository.Post;
import dev.batten.examples.BlogRepository.Team;
import dev.batten.examples.BlogRepository.User;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.StructuredTaskScope.Joiner;
import java.util.concurrent.StructuredTaskScope.Subtask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The examples of docs/scopes.md and docs/flush.md. */
class ScopeExamplesTest extends AbstractExamplesTest {
  record Row(Post post, User author, Team team) {}

  private final Set<String> notifications = ConcurrentHashMap.newKeySet();
  private final AtomicInteger concurrency = new AtomicInteger();
  private final LongAccumulator maxConcurrency = new LongAccumulator(Math::max, 0);

  @Test
  void call_dependentLoads_returnsBodyResult() {
    Team team = BatchScope.call(() -> teams.load(users.load(42L).teamId()));

    assertThat(team.name()).isEqualTo("team 2");
  }

  @Test
  void map_dependentLoads_makesOneCallPerLevel() {
    List<Row> rows =
        BatchScope.map(
            posts,
            post -> {
              User author = users.load(post.authorId()); // one call for all posts
              return new Row(post, author, teams.load(author.teamId())); // and one more
            });

    assertThat(rows).extracting(Row::post).isEqualTo(posts);
    assertThat(repository.getQuerySizes()).containsExactly(100, 10);
  }

  @Test
  void fork_twoTasks_sharesCalls() {
    boolean sameTeam =
        BatchScope.call(() -> {
          Pending<Team> first = BatchScope.fork(() -> teams.load(users.load(1L).teamId()));
          Pending<Team> second = BatchScope.fork(() -> teams.load(users.load(2L).teamId()));
          return first.get().equals(second.get());
        });

    assertThat(sameTeam).isFalse();
    assertThat(repository.getQuerySizes()).containsExactly(2, 2);
  }

  @Test
  void load_plainSubtasks_makesOneCall() throws InterruptedException {
    List<User> pair =
        BatchScope.call(() -> {
          try (var tasks = StructuredTaskScope.open()) {
            Subtask<User> sender = tasks.fork(() -> users.load(1L));
            Subtask<User> recipient = tasks.fork(() -> users.load(2L));
            tasks.join();
            return List.of(sender.get(), recipient.get());
          }
        });

    assertThat(pair).extracting(User::id).containsExactly(1L, 2L);
    assertThat(users.stats().scopelessLoads()).isZero();
    assertThat(repository.getQuerySizes()).containsExactly(2);
  }

  @Test
  void threadFactory_thousandSubtasks_makesOneCall() throws InterruptedException {
    List<User> authors =
        BatchScope.call(() -> {
          try (var tasks =
              StructuredTaskScope.open(
                  Joiner.awaitAllSuccessfulOrThrow(),
                  config -> config.withThreadFactory(BatchScope.threadFactory()))) {
            List<Subtask<User>> subtasks =
                posts.stream().map(post -> tasks.fork(() -> users.load(post.authorId()))).toList();
            tasks.join();
            return subtasks.stream().map(Subtask::get).toList();
          }
        });

    assertThat(authors).hasSize(1_000);
    assertThat(repository.getQuerySizes()).containsExactly(100);
  }

  @Test
  void options_reused_openIndependentScopes() {
    BatchScope.Options requests =
        BatchScope.options().window(Duration.ofMillis(20)).timeout(Duration.ofMinutes(1));

    List<User> authors = requests.map(posts, post -> users.load(post.authorId()));

    assertThat(authors).hasSize(1_000);
    assertThat(requests.call(() -> users.load(1L))).isEqualTo(authors.getFirst());
  }

  @Test
  void map_scopeTimeoutExpires_throws() {
    CountDownLatch backendReleased = new CountDownLatch(1);
    Loader<Long, User> users =
        Loader.of(_ -> {
          backendReleased.await();
          return Map.of();
        });

    BatchScope.Options withTimeout = BatchScope.options().timeout(Duration.ofMillis(200));

    assertThatThrownBy(() -> withTimeout.map(posts, post -> users.load(post.authorId())))
        .isInstanceOf(BatchTimeoutException.class);
    backendReleased.countDown();
  }

  @Test
  void mapping_twoChunks_makesOneCallPerChunk() {
    Stream<Post> feed = posts.stream();

    List<String> names =
        feed.gather(BatchScope.mapping(500, post -> users.load(post.authorId())))
            .map(User::name)
            .toList();

    assertThat(names).hasSize(1_000).startsWith("user 1", "user 2");
    assertThat(repository.getQuerySizes()).containsExactly(100, 100);
  }

  @Test
  void isActive_callerInScope_reusesItsCache() {
    BatchScope.run(() -> assertThat(findTeamInScope(1)).isSameAs(findTeamInScope(1)));
    assertThat(repository.queries).hasSize(2);

    assertThat(findTeamInScope(1).id()).isOne();
    assertThat(users.stats().scopelessLoads()).isZero();
  }

  @Test
  void maxConcurrentTasks_unbatchedWork_limitsTasksAndKeepsBatchWhole() {
    BatchScope.options()
        .maxConcurrentTasks(8)
        .forEach(posts, post -> sendNotification(users.load(post.authorId()), post));

    assertThat(notifications).hasSize(1_000);
    assertThat(maxConcurrency.get()).isLessThanOrEqualTo(8);
    assertThat(repository.getQuerySizes()).containsExactly(100);
  }

  @Test
  void flush_oneItemHitsCache_holdsItsNextBatch() {
    BatchScope.run(() -> {
      users.load(1L); // now cached, so the first item runs ahead
      BatchScope.map(List.of(1L, 2L, 3L), id -> teams.load(users.load(id).teamId()));
    });

    assertThat(repository.getQuerySizes()).containsExactly(1, 2, 3);
  }

  private Team findTeamInScope(long userId) {
    return BatchScope.isActive() ? findTeam(userId) : BatchScope.call(() -> findTeam(userId));
  }

  private Team findTeam(long userId) {
    return teams.load(users.load(userId).teamId());
  }

  private void sendNotification(User author, Post post) {
    maxConcurrency.accumulate(concurrency.incrementAndGet());
    // Blocks as I/O would, so that more tasks than carriers can be in this method.
    LockSupport.parkNanos(100_000);
    notifications.add(author.name() + " wrote post " + post.id());
    concurrency.decrementAndGet();
  }
}
