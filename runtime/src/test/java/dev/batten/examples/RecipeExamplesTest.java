package dev.batten.examples;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.examples.BlogRepository.User;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The examples of docs/recipes.md. */
class RecipeExamplesTest extends AbstractExamplesTest {

  @Test
  void load_caffeineInBatchFunction_cachesAcrossScopes() {
    Cache<Long, User> cache =
        Caffeine.newBuilder().maximumSize(10_000).expireAfterWrite(Duration.ofMinutes(5)).build();
    Loader<Long, User> users =
        Loader.of(ids -> cache.getAll(ids, misses -> repository.findUsers(List.copyOf(misses))));

    BatchScope.map(List.of(1L, 2L), users::load);
    BatchScope.map(List.of(1L, 2L, 3L), users::load);
    assertThat(repository.getQuerySizes()).containsExactly(2, 1);

    long id = 1;
    BatchScope.run(() -> {
      users.load(id);

      cache.invalidate(id);
      users.invalidate(id);

      users.load(id);
    });
    assertThat(repository.getQuerySizes()).containsExactly(2, 1, 1);
  }

  record TitleKey(long postId, Locale locale) {}

  @Test
  void splitBy_argumentInKey_makesOneCallPerArgument() {
    Loader<TitleKey, String> titles =
        Loader.builder()
            .splitBy(TitleKey::locale)
            .build(keys -> findTitles(keys.getFirst().locale(), keys));

    List<String> found =
        BatchScope.map(
            List.of(
                new TitleKey(1, Locale.FRENCH),
                new TitleKey(1, Locale.GERMAN),
                new TitleKey(2, Locale.FRENCH)),
            titles::load);

    assertThat(found).containsExactly("1 in fr", "1 in de", "2 in fr");
    assertThat(titles.stats().calls()).isEqualTo(2);
  }

  private static Map<TitleKey, String> findTitles(Locale locale, List<TitleKey> keys) {
    return keys.stream().collect(toMap(key -> key, key -> key.postId() + " in " + locale));
  }
}
