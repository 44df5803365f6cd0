package dev.batten.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchEvent;
import dev.batten.BatchFunction;
import dev.batten.BatchListener;
import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.FlushReason;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.spring.internal.aop.RepositoryPostProcessor;
import dev.batten.spring.plain.PlainApplication;
import io.micrometer.context.ContextRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.io.File;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.graphql.autoconfigure.GraphQlSourceBuilderCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.graphql.data.method.annotation.support.AnnotatedControllerConfigurer;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolderStrategy;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.web.context.request.RequestAttributesThreadLocalAccessor;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class AutoConfigurationTest {

  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  BattenAutoConfiguration.class, BattenGraphQlAutoConfiguration.class));
  private final Loader<Integer, String> tenants =
      Loader.of(_ -> Map.of(1, String.valueOf(TENANT.get())));

  @Configuration(proxyBeanMethods = false)
  static class Tenants {
    @Bean
    BatchOptionsCustomizer tenantIsIdentity() {
      return options -> options.propagate(TENANT);
    }
  }

  private String loadAs(String tenant) {
    TENANT.set(tenant);
    try {
      return BatchScope.call(() -> BatchScope.fork(() -> tenants.load(1)).get());
    } finally {
      TENANT.remove();
    }
  }

  @Test
  void customizersAndListeners_lazyContext_applyUntilClose() {
    List<BatchEvent> callEvents = new CopyOnWriteArrayList<>();

    runner
        .withUserConfiguration(Tenants.class)
        .withInitializer(context ->
            context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
        .withBean(
            BatchListener.class,
            () ->
                new BatchListener() {
                  @Override
                  public void onCallEnd(BatchEvent call) {
                    callEvents.add(call);
                  }
                })
        .run(_ -> assertThat(loadAs("acme")).isEqualTo("acme"));

    assertThat(loadAs("acme")).isEqualTo("null");
    assertThat(callEvents).hasSize(1);
  }

  @Test
  void enabledProperty_false_removesBatchingAndMetricsButKeepsContext() {
    runner
        .withConfiguration(AutoConfigurations.of(BattenBatchingAutoConfiguration.class))
        .withUserConfiguration(Tenants.class)
        .withPropertyValues("batten.enabled=false", "batten.repositories.enabled=true")
        .run(context -> {
          assertThat(context)
              .doesNotHaveBean(BattenBatchingAutoConfiguration.class)
              .doesNotHaveBean(RepositoryPostProcessor.class)
              .doesNotHaveBean(MeterBinder.class);
          assertThat(loadAs("acme")).isEqualTo("acme");
        });
  }

  @Test
  void timeoutProperty_blockedCall_endsScope() {
    Loader<Integer, String> blockingLoader =
        Loader.of(_ -> {
          new CountDownLatch(1).await();
          return Map.of();
        });

    runner
        .withPropertyValues("batten.timeout=50ms")
        .run(_ ->
            assertThatThrownBy(() -> BatchScope.run(() -> blockingLoader.load(1)))
                .isInstanceOf(BatchTimeoutException.class));
  }

  @ParameterizedTest
  @CsvSource({"1ms, 1h, WINDOW", "1h, 1ms, GRACE"})
  void windowAndGraceProperties_blockedSibling_determineFlushReason(
      String window, String grace, FlushReason reason) {
    runner
        .withPropertyValues("batten.window=" + window, "batten.grace=" + grace)
        .run(_ -> {
          var loaded = new CountDownLatch(1);
          BatchScope.run(() -> {
            var _ = BatchScope.fork(() -> loaded.await(1, TimeUnit.HOURS));
            tenants.load(1);
            loaded.countDown();
          });
        });

    assertThat(tenants.stats().flushes()).containsEntry(reason, 1L);
  }

  @Test
  void startup_invalidValue_failsAndNamesProperty() {
    runner
        .withPropertyValues("batten.grace=-1s")
        .run(context ->
            assertThat(context)
                .getFailure()
                .rootCause()
                .hasMessageContainingAll("batten.grace", "PT-1S"));
  }

  @Test
  void metadata_everyProperty_hasDescription() throws Exception {
    Path classes =
        Path.of(BattenProperties.class.getProtectionDomain().getCodeSource().getLocation().toURI());

    JsonNode properties =
        JsonMapper.shared()
            .readTree(classes.resolve("META-INF/spring-configuration-metadata.json"))
            .get("properties");

    assertThat(properties.findValuesAsString("name"))
        .containsExactlyInAnyOrder(
            "batten.enabled",
            "batten.window",
            "batten.grace",
            "batten.timeout",
            "batten.graphql.enabled",
            "batten.jdbc.enabled",
            "batten.repositories.enabled",
            "batten.tenant-check.enabled");
    assertThat(properties.findValuesAsString("description")).hasSameSizeAs(properties);
  }

  @ParameterizedTest
  @ValueSource(strings = {"batten.enabled", "batten.graphql.enabled"})
  void graphQl_disabled_leavesExecutorUnchanged(String property) {
    var executor = new SimpleAsyncTaskExecutor();
    var configurer = new AnnotatedControllerConfigurer();
    configurer.setExecutor(executor);

    runner
        .withPropertyValues(property + "=false")
        .withBean(AnnotatedControllerConfigurer.class, () -> configurer)
        .run(context -> {
          assertThat(context).doesNotHaveBean(GraphQlSourceBuilderCustomizer.class);
          assertThat(context.getBean(AnnotatedControllerConfigurer.class).getExecutor())
              .isSameAs(executor);
        });
  }

  @Test
  void map_securityStrategyBean_replacesStaticHolder() {
    var strategy = new CustomStrategy();
    Loader<Integer, String> users =
        Loader.of(_ -> Map.of(1, strategy.getContext().getAuthentication().getName()));

    runner
        .withBean(SecurityContextHolderStrategy.class, () -> strategy)
        .run(_ ->
            assertThat(
                    BatchScope.map(
                        List.of("alice", "bob"),
                        name -> {
                          strategy
                              .getContext()
                              .setAuthentication(new TestingAuthenticationToken(name, ""));
                          return users.load(1);
                        }))
                .containsExactly("alice", "bob"));
  }

  private static final class CustomStrategy implements SecurityContextHolderStrategy {
    private static final ThreadLocal<SecurityContext> CONTEXT =
        ThreadLocal.withInitial(SecurityContextImpl::new);

    @Override
    public void clearContext() {
      CONTEXT.remove();
    }

    @Override
    public SecurityContext getContext() {
      return CONTEXT.get();
    }

    @Override
    public void setContext(SecurityContext context) {
      CONTEXT.set(context);
    }

    @Override
    public SecurityContext createEmptyContext() {
      return new SecurityContextImpl();
    }
  }

  @Test
  void load_requestAccessorRegistered_propagatesRequestInOneCall() {
    Loader<Integer, String> paths =
        Loader.of(
            BatchFunction.positional(keys ->
                Collections.nCopies(
                    keys.size(),
                    ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes())
                        .getRequest()
                        .getRequestURI())));
    ContextRegistry.getInstance()
        .registerThreadLocalAccessor(new RequestAttributesThreadLocalAccessor());
    RequestContextHolder.setRequestAttributes(
        new ServletRequestAttributes(new MockHttpServletRequest("GET", "/a")));
    try {
      runner.run(_ ->
          BatchScope.run(() -> {
            Pending<String> first = paths.defer(1);
            assertThat(List.of(paths.load(2), first.get())).containsOnly("/a");
          }));
    } finally {
      RequestContextHolder.resetRequestAttributes();
      ContextRegistry.getInstance()
          .removeThreadLocalAccessor(RequestAttributesThreadLocalAccessor.KEY);
    }

    assertThat(paths.stats().calls()).isEqualTo(1);
  }

  @Test
  @Tag("extended")
  void startup_noOptionalDependencies_batches() throws Exception {
    Pattern starterOnly =
        Pattern.compile(
            "(test-)?classes|(batten|spring-(core|beans|context|aop|expression|tx)|spring-boot(-autoconfigure)?-\\d"
                + "|micrometer-(commons|observation|core)|context-propagation|slf4j-api|commons-logging).*");
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> starterOnly.matcher(new File(entry).getName()).matches())
            .collect(Collectors.joining(File.pathSeparator));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    Process application =
        new ProcessBuilder(
                java, "--enable-preview", "-cp", classPath, PlainApplication.class.getName())
            .redirectErrorStream(true)
            .start();

    try (var output = application.inputReader()) {
      assertThat(output.readAllAsString()).contains("[1, 2, 3] in 1 call");
      assertThat(application.waitFor()).isZero();
    } finally {
      application.destroy();
    }
  }
}
