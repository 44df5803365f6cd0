package dev.batten.examples;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.Trace;
import dev.batten.examples.BlogRepository.Post;
import dev.batten.examples.BlogRepository.Team;
import dev.batten.examples.BlogRepository.User;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The examples of docs/loaders.md. */
class LoaderExamplesTest extends AbstractExamplesTest {
  private final CountDownLatch backendReleased = new CountDownLatch(1);
  private final AtomicInteger runningCallCount = new AtomicInteger();

  private record Draft(Long reviewerId) {}

  @AfterEach
  void releaseBackend() {
    backendReleased.countDown();
  }

  @Test
  void map_thousandPosts_makesOneQuery() {
    Loader<Long, User> users = Loader.of(ids -> repository.findUsers(ids));

    List<User> authors = BatchScope.map(posts, post -> users.load(post.authorId()));

    assertThat(authors).hasSize(1_000);
    assertThat(repository.getQuerySizes()).containsExactly(100);
  }

  @Test
  void findAndFindAll_absentKey_omitIt() {
    BatchScope.run(() -> {
      User one = users.load(1L);
      Optional<User> none = users.find(404L);
      List<User> three = users.loadAll(List.of(2L, 3L, 2L));
      Map<Long, User> present = users.findAll(List.of(4L, 404L));

      assertThat(one.id()).isOne();
      assertThat(none).isEmpty();
      assertThat(three).extracting(User::id).containsExactly(2L, 3L, 2L);
      assertThat(present).containsOnlyKeys(4L);
    });
  }

  @Test
  void defer_twoKeys_makesOneCall() {
    BatchScope.run(() -> {
      Pending<User> sender = users.defer(1L);
      Pending<User> recipient = users.defer(2L);
      String title = sender.get().name() + " to " + recipient.get().name(); // one call

      assertThat(title).isEqualTo("user 1 to user 2");
    });
    assertThat(repository.getQuerySizes()).containsExactly(2);
  }

  @Test
  void load_adaptedFunctions_matchesRowsToKeys() {
    Loader<Long, User> byId = Loader.of(BatchFunction.keyedBy(repository::findUserRows, User::id));
    Loader<Long, List<Post>> byAuthor =
        Loader.of(BatchFunction.groupedBy(repository::findPostsByAuthors, Post::authorId));
    Loader<String, Integer> lengths =
        Loader.of(BatchFunction.positional(words -> words.stream().map(String::length).toList()));

    BatchScope.run(() -> {
      assertThat(byId.load(7L).name()).isEqualTo("user 7");
      assertThat(byAuthor.load(7L)).extracting(Post::id).containsExactly(6L, 106L);
      assertThat(byAuthor.load(404L)).isEmpty();
      assertThat(lengths.loadAll(List.of("abc", "a"))).containsExactly(3, 1);
    });
  }

  @Test
  void perKey_oneKeyFails_completesOtherKeys() {
    Loader<String, URI> links =
        Loader.of(
            BatchFunction.perKey((texts, results) -> {
              for (String text : texts) {
                try {
                  results.put(text, URI.create(text));
                } catch (IllegalArgumentException e) {
                  results.fail(text, e);
                }
              }
            }));

    BatchScope.run(() -> {
      Pending<URI> bad = links.defer("not a link");
      assertThat(links.load("/posts/1")).hasPath("/posts/1");
      assertThatThrownBy(bad::get).isInstanceOf(IllegalArgumentException.class);
    });
    assertThat(links.stats().calls()).isOne();
  }

  @Test
  void prime_afterInvalidate_replacesCachedValue() {
    BatchScope.run(() -> {
      User renamed = new User(1, "renamed", users.load(1L).teamId());

      users.invalidate(renamed.id());
      users.prime(renamed.id(), renamed);

      assertThat(users.load(1L)).isSameAs(renamed);
    });
    assertThat(repository.queries).hasSize(1);
  }

  @Test
  void cacheKey_equivalentKeys_loadsOnce() {
    Loader<String, User> byEmail =
        Loader.builder()
            .cacheKey((String email) -> email.toLowerCase(Locale.ROOT))
            .build(this::findUsersByEmail);

    List<User> found = BatchScope.map(List.of("a@example.org", "A@example.org"), byEmail::load);

    assertThat(found.getFirst()).isSameAs(found.getLast());
    assertThat(byEmail.stats().keys()).isOne();
  }

  @Test
  void load_loaderTimeoutExpires_throws() {
    Loader<Long, User> withTimeout =
        Loader.builder().name("users").timeout(Duration.ofMillis(250)).build(this::findUsersSlowly);

    assertThatThrownBy(() -> BatchScope.call(() -> withTimeout.load(1L)))
        .isInstanceOfSatisfying(
            BatchTimeoutException.class,
            e -> assertThat(e.source()).isEqualTo(BatchTimeoutException.Source.LOADER));
  }

  @Test
  void requireScope_scopelessLoad_throws() {
    Loader<Long, User> strict = Loader.builder().requireScope().build(repository::findUsers);

    assertThatThrownBy(() -> strict.load(1L)).isInstanceOf(IllegalStateException.class);
    assertThat(BatchScope.call(() -> strict.load(1L)).id()).isOne();
  }

  @Test
  void load_insideBatchFunction_batches() {
    Loader<Long, Team> teamOfUser =
        Loader.of(
            BatchFunction.positional(
                ids -> teams.loadAll(users.loadAll(ids).stream().map(User::teamId).toList())));

    Trace trace =
        Trace.record(() -> BatchScope.map(posts, post -> teamOfUser.load(post.authorId())));

    trace.assertCalls(3);
    assertThat(repository.getQuerySizes()).containsExactly(100, 10);
  }

  @Test
  void find_nullKey_returnsEmptyWithoutLoading() {
    List<Draft> drafts = List.of(new Draft(1L), new Draft(null));

    List<Optional<User>> reviewers =
        BatchScope.map(drafts, draft -> users.find(draft.reviewerId()));

    assertThat(reviewers).extracting(Optional::isPresent).containsExactly(true, false);
    assertThat(repository.queries).containsExactly(List.of(1L));
  }

  @Test
  void deferAll_oneKeyAbsent_keepsOutcomesSeparate() {
    BatchScope.run(() -> {
      List<Pending<User>> pending = users.deferAll(List.of(1L, 404L));
      List<Optional<User>> found = pending.stream().map(Pending::find).toList(); // one call

      assertThat(found).extracting(Optional::isPresent).containsExactly(true, false);
    });
    assertThat(repository.getQuerySizes()).containsExactly(2);
  }

  @Test
  void load_adaptersWithValueMapper_returnsMappedValues() {
    Loader<Long, String> names =
        Loader.of(BatchFunction.keyedBy(repository::findUserRows, User::id, User::name));
    Loader<Long, List<Long>> postIds =
        Loader.of(
            BatchFunction.groupedBy(repository::findPostsByAuthors, Post::authorId, Post::id));

    BatchScope.run(() -> {
      assertThat(names.load(7L)).isEqualTo("user 7");
      assertThat(postIds.load(7L)).containsExactly(6L, 106L);
    });
  }

  @Test
  void getIfPresent_beforeAndAfterLoad_readsOnlyTheCache() {
    BatchScope.run(() -> {
      assertThat(users.getIfPresent(1L)).isEmpty();
      User loaded = users.load(1L);

      Optional<User> cached = users.getIfPresent(1L);

      assertThat(cached).containsSame(loaded);
    });
    assertThat(repository.queries).hasSize(1);
  }

  @Test
  void maxCacheSize_moreKeysLoaded_evictsEntries() {
    Loader<Long, User> bounded = Loader.builder().maxCacheSize(10).build(repository::findUsers);
    List<Long> ids = LongStream.rangeClosed(1, 15).boxed().toList();

    BatchScope.run(() -> {
      ids.forEach(bounded::load);

      assertThat(ids).filteredOn(id -> bounded.getIfPresent(id).isPresent()).hasSize(10);
    });
  }

  @Test
  void get_waitTimesOut_canBeRetried() {
    Loader<Long, User> slowUsers = Loader.of(this::findUsersSlowly);

    BatchScope.run(() -> {
      Pending<User> pending = slowUsers.defer(1L);
      assertThat(getIfReady(pending)).isEmpty();

      backendReleased.countDown();
      assertThat(pending.get().id()).isOne();
    });
    assertThat(repository.queries).hasSize(1);
  }

  @Test
  void interruptCalls_timeoutExpires_leavesNoCallRunning() {
    Loader<Long, User> interruptible =
        Loader.builder()
            .timeout(Duration.ofMillis(250))
            .interruptCalls()
            .build(this::findUsersSlowly);

    assertThatThrownBy(() -> BatchScope.call(() -> interruptible.load(1L)))
        .isInstanceOf(BatchTimeoutException.class);
    await().until(() -> runningCallCount.get() == 0);
  }

  private static Optional<User> getIfReady(Pending<User> pending) {
    try {
      return Optional.of(pending.get(Duration.ofMillis(50)));
    } catch (BatchTimeoutException e) {
      if (e.source() != BatchTimeoutException.Source.WAIT) {
        throw e;
      }
      return Optional.empty(); // still loading
    }
  }

  private Map<String, User> findUsersByEmail(List<String> emails) {
    return emails.stream().collect(toMap(email -> email, email -> new User(1, email, 1)));
  }

  private Map<Long, User> findUsersSlowly(List<Long> ids) throws InterruptedException {
    runningCallCount.incrementAndGet();
    try {
      backendReleased.await();
    } finally {
      runningCallCount.decrementAndGet();
    }
    return repository.findUsers(ids);
  }
}
