package dev.batten.spring.internal.context;

import static dev.batten.spring.tenancy.Tenants.TENANT;
import static dev.batten.spring.tenancy.Tenants.callAs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.batten.BatchScope;
import dev.batten.spi.ContextBridge;
import dev.batten.spring.BatchOptionsCustomizer;
import dev.batten.spring.BattenAutoConfiguration;
import dev.batten.spring.tenancy.Tenants;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.OverridingClassLoader;
import org.springframework.test.annotation.DirtiesContext.HierarchyMode;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.TestContextManager;

/** Tests that scopes get the options and bridges of the application context that is running. */
class ContextLifecycleTest {

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(BattenAutoConfiguration.class));

  private static String getTenantInTask() throws Exception {
    return callAs("north", () -> BatchScope.call(() -> BatchScope.fork(TENANT::get).get()));
  }

  @ContextConfiguration(classes = Propagating.class)
  static class PropagatingTestClass {}

  @ImportAutoConfiguration(BattenAutoConfiguration.class)
  static class Propagating {
    @Bean
    BatchOptionsCustomizer propagateTenant() {
      return options -> options.propagate(TENANT);
    }
  }

  @ContextConfiguration(classes = Routing.class)
  static class RoutingTestClass {}

  @ImportAutoConfiguration(BattenAutoConfiguration.class)
  static class Routing {
    @Bean
    DataSource dataSource() {
      return new Tenants.Router();
    }
  }

  @ContextConfiguration(classes = Plain.class)
  static class PlainTestClass {}

  @ImportAutoConfiguration(BattenAutoConfiguration.class)
  static class Plain {}

  /** Runs the body as a test of the class would run, with its context from Spring's cache. */
  private static String callInTestClass(Class<?> testClass, Callable<String> body)
      throws Exception {
    var manager = new TestContextManager(testClass);
    manager.beforeTestClass();
    manager.getTestContext().getApplicationContext();
    try {
      return body.call();
    } finally {
      manager.afterTestClass();
    }
  }

  @Test
  void cachedTestContext_resumed_appliesItsOwnOptionsAndTenantCheck() throws Exception {
    Callable<String> body = ContextLifecycleTest::getTenantInTask;
    try {
      for (int round = 0; round < 2; round++) {
        assertThat(callInTestClass(PropagatingTestClass.class, body)).isEqualTo("north");
        assertThatIllegalStateException()
            .isThrownBy(() -> callInTestClass(RoutingTestClass.class, body));
        assertThat(callInTestClass(PlainTestClass.class, body)).isNull();
      }
    } finally {
      for (Class<?> testClass :
          List.of(PropagatingTestClass.class, RoutingTestClass.class, PlainTestClass.class)) {
        new TestContextManager(testClass)
            .getTestContext()
            .markApplicationContextDirty(HierarchyMode.CURRENT_LEVEL);
      }
    }
  }

  @Test
  void map_newerContextHidesOlderOnesOptions_failsInsteadOfLosingTenant() {
    runner
        .withUserConfiguration(Propagating.class, Routing.class)
        .run(_ -> {
          runner.run(_ ->
              assertThatIllegalStateException().isThrownBy(ContextLifecycleTest::getTenantInTask));
          assertThat(getTenantInTask()).isEqualTo("north");
        });
  }

  @Test
  void initAndDestroyMethods_startTasks_getOptions() {
    List<String> tenants = new CopyOnWriteArrayList<>();

    runner
        .withUserConfiguration(Propagating.class)
        .withBean(InitializingBean.class, () -> () -> tenants.add(getTenantInTask()))
        .withBean(DisposableBean.class, () -> () -> tenants.add(getTenantInTask()))
        .run(context -> assertThat(context).hasNotFailed());

    assertThat(tenants).containsExactly("north", "north");
  }

  /** Each copy of this class has its own thread-local, as after a devtools restart. */
  public static final class ReloadedBridge implements ContextBridge, Callable<String> {
    private static final ThreadLocal<String> USER = new ThreadLocal<>();

    @Override
    public Role role() {
      return Role.AMBIENT;
    }

    @Override
    public Snapshot capture() {
      String user = USER.get();
      return action -> {
        USER.set(user);
        action.run();
      };
    }

    /** Returns the user that a task sees. */
    @Override
    public String call() {
      USER.set("alice");
      try {
        return BatchScope.call(() -> BatchScope.fork(USER::get).get());
      } finally {
        USER.remove();
      }
    }
  }

  @ParameterizedTest(name = "declared as a bean: {0}")
  @ValueSource(booleans = {false, true})
  void restart_newClassLoader_usesNewBridge(boolean bean, @TempDir Path resources)
      throws Exception {
    if (!bean) {
      Path services = Files.createDirectories(resources.resolve("META-INF/services"));
      Files.writeString(
          services.resolve(ContextBridge.class.getName()), ReloadedBridge.class.getName());
    }
    URL[] urls = {resources.toUri().toURL()};
    for (int restart = 0; restart < 2; restart++) {
      try (var parent = new URLClassLoader(urls, getClass().getClassLoader())) {
        var restartLoader =
            new OverridingClassLoader(parent) {
              @Override
              protected boolean isEligibleForOverriding(String className) {
                return className.startsWith(ContextLifecycleTest.class.getName());
              }
            };
        Object bridge =
            restartLoader.loadClass(ReloadedBridge.class.getName()).getConstructor().newInstance();
        assertThat(bridge).isNotInstanceOf(ReloadedBridge.class);

        (bean ? runner.withBean(ContextBridge.class, () -> (ContextBridge) bridge) : runner)
            .withClassLoader(restartLoader)
            .run(_ -> assertThat(((Callable<?>) bridge).call()).isEqualTo("alice"));
      }
    }
  }
}
