package dev.batten.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

class ContextPropagationTest {

  private static final ThreadLocal<Object> TENANT = new ThreadLocal<>();

  private final BatchScope.Options options =
      BatchScope.options().window(Duration.ofHours(1)).grace(Duration.ofHours(1));
  private final Loader<Integer, String> rows =
      Loader.of(
          BatchFunction.positional(
              keys -> keys.stream().map(key -> TENANT.get() + "/" + key).toList()));

  @AfterEach
  void unregister() {
    TENANT.remove();
    List.of("tenant", "request-id", "scratch")
        .forEach(ContextRegistry.getInstance()::removeThreadLocalAccessor);
  }

  private static void registerTenant() {
    ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", TENANT);
  }

  private String loadAs(String tenant) {
    TENANT.set(tenant);
    return rows.load(1);
  }

  @Test
  void map_registeredAccessor_propagatesToTasksAndCalls() {
    registerTenant();
    TENANT.set("acme");

    assertThat(options.map(List.of(1, 2), key -> TENANT.get() + " " + rows.load(key)))
        .containsExactly("acme acme/1", "acme acme/2");
    assertThat(rows.stats().calls()).isEqualTo(1);
  }

  @Test
  void load_undeclaredAccessor_partitionsCalls() {
    registerTenant();

    assertThat(options.map(List.of("acme", "globex", "acme"), this::loadAs))
        .containsExactly("acme/1", "globex/1", "acme/1");
    assertThat(rows.stats().calls()).isEqualTo(2);
    assertThat(TENANT.get()).isNull();
  }

  @Test
  void load_otherTenant_missesCache() {
    registerTenant();

    assertThat(options.call(() -> List.of(loadAs("acme"), loadAs("globex"), loadAs("acme"))))
        .containsExactly("acme/1", "globex/1", "acme/1");
    assertThat(rows.stats().calls()).isEqualTo(2);
  }

  @Test
  void load_holderMutated_missesCache() {
    registerTenant();
    List<String> holder = new ArrayList<>(List.of("acme"));
    TENANT.set(holder);

    options.run(() -> {
      assertThat(rows.load(1)).isEqualTo("[acme]/1");
      holder.set(0, "globex");
      assertThat(rows.load(1)).isEqualTo("[globex]/1");
    });
  }

  @Test
  void map_itemSetsValue_isInvisibleToNextItem() {
    registerTenant();

    List<Boolean> tenantWasSet =
        options.map(
            Collections.nCopies(200, "acme"),
            tenant -> {
              boolean saw = TENANT.get() != null;
              TENANT.set(tenant);
              return saw;
            });

    assertThat(tenantWasSet).containsOnly(false);
  }

  @Test
  void load_sharedLoader_seesTenantUnlessIdentityIsIgnored() {
    registerTenant();
    BatchFunction<Integer, String> readTenant = _ -> Map.of(1, String.valueOf(TENANT.get()));
    Loader<Integer, String> shared = Loader.builder().shared().build(readTenant);
    Loader<Integer, String> global = Loader.builder().shared().ignoreIdentity().build(readTenant);
    TENANT.set("acme");

    assertThat(options.call(() -> shared.load(1))).isEqualTo("acme");
    assertThat(options.call(() -> global.load(1))).isEqualTo("null");
  }

  @Test
  void treatAsAmbient_unequalValues_shareCall() {
    ContextRegistry.getInstance().registerThreadLocalAccessor("request-id", TENANT);
    ContextPropagation.treatAsAmbient("request-id");

    assertThat(Set.copyOf(options.map(List.of("a", "b"), this::loadAs)))
        .singleElement()
        .isIn("a/1", "b/1");
    assertThat(rows.stats().calls()).isEqualTo(1);
  }

  @Test
  void ignore_valueSet_isNotPropagated() {
    ContextRegistry.getInstance().registerThreadLocalAccessor("scratch", TENANT);
    ContextPropagation.ignore("scratch");
    TENANT.set("acme");

    assertThat(options.map(List.of(1, 2), rows::load)).containsExactly("null/1", "null/2");
  }

  @Test
  void get_holderMutatedWhileQueued_throws() {
    registerTenant();
    List<String> holder = new ArrayList<>(List.of("acme"));
    TENANT.set(holder);

    options.run(() -> {
      Pending<String> pending = rows.defer(1);
      holder.set(0, "globex");

      assertThatIllegalStateException()
          .isThrownBy(pending::get)
          .withMessageContainingAll("'tenant'", "changed in place", "treatAsAmbient");
    });
  }

  @Test
  void load_unequalMdcValues_shareCall() {
    ContextRegistry.getInstance().registerThreadLocalAccessor(new Slf4jThreadLocalAccessor());
    try {
      options.map(
          List.of(1, 2),
          key -> {
            MDC.put("item", key.toString());
            return rows.load(key);
          });
    } finally {
      ContextRegistry.getInstance().removeThreadLocalAccessor(Slf4jThreadLocalAccessor.KEY);
    }

    assertThat(rows.stats().calls()).isEqualTo(1);
  }
}
