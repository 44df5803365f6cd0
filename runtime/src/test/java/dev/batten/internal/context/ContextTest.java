package dev.batten.internal.context;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TaskLauncher;
import dev.batten.testing.TestBridge;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.MDC;

/** What tasks and batch functions see of their caller. */
class ContextTest extends AbstractThreadKindTest {
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
  private static final ScopedValue<String> REGION = ScopedValue.newInstance();
  private static final InheritableThreadLocal<String> UNDECLARED = new InheritableThreadLocal<>();
  private static final BatchScope.Options DECLARED = NO_WINDOW.propagate(TENANT).propagate(REGION);

  /** The ways to declare an identity. */
  enum Identity {
    THREAD_LOCAL,
    SCOPED_VALUE,
    BRIDGE;

    <T> T as(String name, Callable<T> body) throws Exception {
      return switch (this) {
        case THREAD_LOCAL -> callWithThreadLocal(TENANT, name, body);
        case SCOPED_VALUE -> ScopedValue.where(REGION, name).call(body::call);
        case BRIDGE -> callWithThreadLocal(TestBridge.USER, name, body);
      };
    }

    String current() {
      return switch (this) {
        case THREAD_LOCAL -> TENANT.get();
        case SCOPED_VALUE -> REGION.isBound() ? REGION.get() : null;
        case BRIDGE -> TestBridge.USER.get();
      };
    }

    Loader<Integer, String> rows() {
      return Loader.of(keys -> toResultMap(keys, key -> current() + key));
    }
  }

  private static String describeContext() {
    return Stream.of(Identity.values()).map(Identity::current).toList()
        + " "
        + MDC.get("trace")
        + " "
        + TestBridge.SPAN.get();
  }

  private static void runWithContext(BatchScope.Action<Exception> body) throws Exception {
    TENANT.set("acme");
    TestBridge.USER.set("ann");
    TestBridge.SPAN.set("span");
    MDC.put("trace", "t1");
    ScopedValue.where(REGION, "eu")
        .call(() -> {
          DECLARED.run(body);
          return null;
        });
  }

  @ParameterizedTest
  @EnumSource
  void load_concurrentScopes_keepsIdentitiesSeparate(Identity identity) throws Exception {
    var rows = identity.rows();
    var bothOpen = new CountDownLatch(2);
    BatchScope.Task<List<String>, Exception> body =
        () -> {
          bothOpen.countDown();
          bothOpen.await();
          return BatchScope.map(List.of(1, 1), rows::load);
        };
    var ann =
        AsyncTask.start(newCallerFactory(), () -> identity.as("ann", () -> DECLARED.call(body)));
    assertThat(identity.as("bob", () -> DECLARED.call(body))).containsExactly("bob1", "bob1");
    assertThat(ann.get()).containsExactly("ann1", "ann1");
    assertThat(rows.stats().calls()).isEqualTo(2);
  }

  @ParameterizedTest
  @EnumSource
  void load_identityChanges_usesCurrentIdentity(Identity identity) throws Exception {
    var rows = identity.rows();
    BatchScope.Task<List<String>, Exception> body =
        () ->
            List.of(
                rows.load(1),
                BatchScope.fork(() -> identity.as("bob", () -> rows.load(1))).get(),
                identity.as("bob", () -> rows.load(1)),
                identity.as(null, () -> rows.load(1)),
                rows.load(1));
    assertThat(identity.as("ann", () -> DECLARED.call(body)))
        .containsExactly("ann1", "bob1", "bob1", "null1", "ann1");
    assertThat(rows.stats().calls()).isEqualTo(3);
  }

  @ParameterizedTest
  @EnumSource
  void flush_severalIdentities_makesOneCallEach(Identity identity) throws Exception {
    var rows = identity.rows();
    assertThat(DECLARED.map(range(30), i -> identity.as("u" + i % 3 + ":", () -> rows.load(i / 3))))
        .isEqualTo(range(30).stream().map(i -> "u" + i % 3 + ":" + i / 3).toList());
    assertThat(rows.stats().calls()).isEqualTo(3);
  }

  @ParameterizedTest
  @EnumSource
  void deferAndPrime_identityChanges_keepOriginalIdentity(Identity identity) throws Exception {
    var rows = identity.rows();
    DECLARED.run(() -> {
      Pending<String> anns =
          identity.as(
              "ann",
              () -> {
                rows.prime(2, "primed");
                return rows.defer(1);
              });
      assertThat(identity.as("bob", () -> anns.get() + rows.load(2))).isEqualTo("ann1bob2");
      assertThat(identity.as("ann", () -> rows.load(2))).isEqualTo("primed");
    });
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "PLAIN")
  void context_declared_reachesTasksAndFunctions(TaskLauncher launcher) throws Exception {
    Loader<Integer, String> seen = Loader.of(keys -> toResultMap(keys, _ -> describeContext()));
    runWithContext(() -> {
      var views =
          launcher.map(
              5,
              i ->
                  List.of(
                      describeContext(),
                      seen.load(i),
                      describeContext(),
                      BatchScope.call(() -> seen.load(i))));
      assertThat(views.stream().flatMap(List::stream)).containsOnly("[acme, eu, ann] t1 span");
    });
  }

  @Test
  void context_changedByFunctionOrItem_reachesNoOtherThread() throws Exception {
    Supplier<String> readThenModify =
        () -> {
          String before = describeContext();
          TENANT.set("other");
          TestBridge.USER.set("other");
          TestBridge.SPAN.set("other");
          MDC.put("trace", "other");
          return before;
        };
    Loader<Integer, String> modifying =
        Loader.builder()
            .maxBatchSize(1)
            .maxConcurrentCalls(1)
            .build(keys -> toResultMap(keys, _ -> readThenModify.get()));
    runWithContext(() -> {
      String own = describeContext();
      assertThat(modifying.loadAll(range(20))).containsOnly(own);
      assertThat(BatchScope.map(range(200), _ -> readThenModify.get())).containsOnly(own);
      assertThat(describeContext()).isEqualTo(own);
    });
  }

  @Test
  void mdc_setByEarlierItem_isCleared() {
    var seen =
        NO_WINDOW.map(
            range(200),
            i -> {
              String before = MDC.get("item");
              MDC.put("item", "" + i);
              return before;
            });
    assertThat(seen).containsOnlyNulls();
  }

  @Test
  void flush_differentAmbientValues_makesOneCall() throws Exception {
    var traces =
        NO_WINDOW.map(
            range(10),
            i -> {
              MDC.put("trace", "t" + i);
              return callWithThreadLocal(
                  TestBridge.SPAN,
                  "s" + i,
                  () -> loader.load(i) + MDC.get("trace") + TestBridge.SPAN.get());
            });
    assertThat(traces).startsWith("v0t0s0").endsWith("v9t9s9");
    assertThat(backend.getSizes()).containsExactly(10);
  }

  @ParameterizedTest
  @EnumSource
  void call_undeclaredContext_seesOnlyInheritableValuesAndClassLoader(TaskLauncher launcher)
      throws Exception {
    Loader<Integer, List<Object>> seen =
        Loader.of(keys ->
            toResultMap(
                keys,
                _ ->
                    Arrays.asList(
                        TENANT.get(),
                        REGION.isBound(),
                        UNDECLARED.get(),
                        Thread.currentThread().getContextClassLoader())));
    TENANT.set("acme");
    UNDECLARED.set("inherited");
    try (var application = new URLClassLoader(new URL[0])) {
      Thread.currentThread().setContextClassLoader(application);
      assertThat(ScopedValue.where(REGION, "eu").call(() -> launcher.mapInNewScope(3, seen::load)))
          .containsOnly(Arrays.asList(null, false, "inherited", application));
      assertThat(NO_WINDOW.call(() -> seen.load(1)))
          .as("on the caller's thread")
          .containsExactly("acme", false, "inherited", application);
    }
  }

  @Test
  void load_plainSubtaskSetsIdentity_usesIt() throws Exception {
    var rows = Identity.THREAD_LOCAL.rows();
    var loaded =
        callWithThreadLocal(
            TENANT,
            "ann",
            () ->
                DECLARED.call(() ->
                    TaskLauncher.PLAIN.map(
                        2, i -> callWithThreadLocal(TENANT, "u" + i + ":", () -> rows.load(1)))));
    assertThat(loaded).containsExactly("u0:1", "u1:1");
  }

  @Test
  void nestedLoad_anyIdentity_usesThatOfItsCall() throws Exception {
    Loader<Integer, String> outer = Loader.of(Identity.THREAD_LOCAL.rows()::findAll);
    assertThat(
            DECLARED.map(
                List.of("ann", "bob"),
                name -> callWithThreadLocal(TENANT, name, () -> outer.load(1))))
        .containsExactly("ann1", "bob1");
  }

  @Test
  void call_waitsForPermit_keepsOwnIdentity() throws Exception {
    Loader<Integer, String> rows =
        Loader.builder()
            .maxConcurrentCalls(1)
            .build(keys -> {
              blocking.fetch(keys);
              return toResultMap(keys, _ -> describeContext());
            });
    var ann = startRequest(() -> callWithThreadLocal(TestBridge.USER, "ann", () -> rows.load(1)));
    blocking.awaitCalls(1);
    var anonymous = startRequest(() -> BatchScope.fork(() -> rows.load(1)).get()).awaitParked();
    blocking.release();
    assertThat(ann.get()).isEqualTo("[null, null, ann] null null");
    assertThat(anonymous.get()).isEqualTo("[null, null, null] null null");
  }

  @Test
  void load_plainSubtaskSetsNoIdentity_usesThatOfItsParent() throws Exception {
    var rows = Identity.THREAD_LOCAL.rows();
    var values =
        DECLARED.map(
            List.of("ann", "bob"),
            name -> callWithThreadLocal(TENANT, name, () -> TaskLauncher.PLAIN.map(2, rows::load)));
    assertThat(values).containsExactly(List.of("ann0", "ann1"), List.of("bob0", "bob1"));
  }

  @Test
  void inheritableThreadLocal_changedByTask_reachesNoCall() {
    Loader<Integer, String> seen = Loader.of(keys -> toResultMap(keys, _ -> UNDECLARED.get()));
    UNDECLARED.set("opener");
    var values =
        NO_WINDOW.map(
            range(50),
            key -> {
              UNDECLARED.set("task");
              return seen.load(key) + seen.load(key + 50);
            });
    assertThat(values).containsOnly("openeropener");
  }

  @Test
  void ignoreTransaction_transactionPerItem_makesOneCall() throws Exception {
    var remote = Loader.builder().ignoreTransaction().build(backend);
    assertThat(
            NO_WINDOW.map(
                range(20),
                key ->
                    callWithThreadLocal(
                        TestBridge.TRANSACTION, new Object(), () -> remote.load(key))))
        .isEqualTo(expectedValues(20));
    assertThat(backend.getSizes()).containsExactly(20);
  }
}
