package dev.batten.spring.internal.context;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;

/** Users and locales that change within one scope. */
class IdentityTest {

  private final BatchScope.Options options =
      BatchScope.options().window(Duration.ofHours(1)).grace(Duration.ofHours(1));
  private final Loader<Integer, String> users = Loader.of(_ -> Map.of(1, getCurrentUser()));

  @AfterEach
  void clearContext() {
    SecurityContextHolder.clearContext();
    LocaleContextHolder.resetLocaleContext();
  }

  private static String getCurrentUser() {
    Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
    return authentication == null ? "anonymous" : authentication.toString();
  }

  /** Like many applications' tokens, it adds a field and inherits an equals that ignores it. */
  private static Authentication newToken(String tenant) {
    return new TestingAuthenticationToken("admin", "") {
      @Override
      public String toString() {
        return tenant;
      }
    };
  }

  private String loadAs(Authentication authentication) {
    SecurityContextHolder.getContext().setAuthentication(authentication);
    return users.load(1);
  }

  @Test
  void map_equalTokensOfDifferentUsers_makesSeparateCalls() {
    Authentication acme = newToken("acme");
    Authentication globex = newToken("globex");
    assertThat(acme).isEqualTo(globex);
    SecurityContextHolder.getContext().setAuthentication(newToken("caller"));

    assertThat(options.map(Arrays.asList(acme, globex, acme), this::loadAs))
        .containsExactly("acme", "globex", "acme");

    assertThat(users.stats().calls()).isEqualTo(2);
    assertThat(getCurrentUser()).isEqualTo("caller");
  }

  @Test
  void defer_contextMutatedLater_fetchesAsOriginalUser() {
    options.run(() -> {
      SecurityContextHolder.getContext().setAuthentication(newToken("acme"));
      Pending<String> early = users.defer(1);

      assertThat(loadAs(newToken("globex"))).isEqualTo("globex");
      assertThat(loadAs(null)).isEqualTo("anonymous");
      assertThat(early.get()).isEqualTo("acme");
    });
  }

  @Test
  void map_itemSetsUser_doesNotAffectNextItem() {
    List<String> seen =
        options.map(
            Collections.nCopies(200, newToken("acme")),
            token -> {
              String before = getCurrentUser();
              SecurityContextHolder.getContext().setAuthentication(token);
              return before;
            });

    assertThat(seen).containsOnly("anonymous");
  }

  @Test
  void load_sharedLoader_seesCallersUserUnlessIdentityIsIgnored() {
    Loader<Integer, String> perUser =
        Loader.builder().shared().build(_ -> Map.of(1, getCurrentUser()));
    Loader<Integer, String> shared =
        Loader.builder().shared().ignoreIdentity().build(_ -> Map.of(1, getCurrentUser()));
    SecurityContextHolder.getContext().setAuthentication(newToken("acme"));

    assertThat(options.call(() -> perUser.load(1))).isEqualTo("acme");
    assertThat(perUser.load(1)).isEqualTo("acme");
    assertThat(options.call(() -> shared.load(1))).isEqualTo("anonymous");
    assertThat(shared.load(1)).isEqualTo("anonymous");
  }

  @Test
  void map_taskSwitchesLocale_loadsInLocaleAndKeepsTimeZone() {
    Loader<Integer, String> texts =
        Loader.of(_ ->
            Map.of(
                1,
                LocaleContextHolder.getLocale() + " " + LocaleContextHolder.getTimeZone().getID()));
    LocaleContextHolder.setTimeZone(TimeZone.getTimeZone(ZoneId.of("Asia/Tokyo")));

    List<String> results =
        options.map(
            List.of(Locale.FRENCH, Locale.GERMAN, Locale.FRENCH),
            locale -> {
              LocaleContextHolder.setLocale(locale);
              return texts.load(1);
            });

    assertThat(results).containsExactly("fr Asia/Tokyo", "de Asia/Tokyo", "fr Asia/Tokyo");
    assertThat(texts.stats().calls()).isEqualTo(2);
  }
}
