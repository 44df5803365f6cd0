package dev.batten.spring.internal.context;

import static dev.batten.spring.tenancy.Tenants.TENANT;
import static dev.batten.spring.tenancy.Tenants.callAs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.spring.BatchOptionsCustomizer;
import dev.batten.spring.BattenAutoConfiguration;
import dev.batten.spring.tenancy.Tenants;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceConfiguration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.hibernate.cfg.MultiTenancySettings;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.jpa.HibernatePersistenceProvider;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Tests that a task or batch call never resolves a different tenant than its caller. */
class TenantCheckTest {

  private static final List<Integer> IDS = List.of(1, 2, 3);

  private final DataSource router = new Tenants.Router();
  private final AtomicInteger queryCount = new AtomicInteger();
  private final BatchFunction<Integer, String> function =
      BatchFunction.positional(ids -> Collections.nCopies(ids.size(), queryDatabaseName()));
  private final Loader<Integer, String> databases = Loader.of(function);
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(BattenAutoConfiguration.class))
          .withPropertyValues("batten.window=1h", "batten.grace=1h");
  private final ApplicationContextRunner routingRunner =
      runner.withBean(DataSource.class, () -> router);
  private final ApplicationContextRunner decoratingRunner =
      routingRunner.withBean(TaskDecorator.class, () -> Tenants::decorate);

  private String queryDatabaseName() {
    queryCount.incrementAndGet();
    return Tenants.queryDatabaseName(router);
  }

  private List<String> mapAs(String tenant) throws Exception {
    return callAs(tenant, () -> BatchScope.map(IDS, databases::load));
  }

  private void assertRejected(ThrowingCallable work) {
    assertThatIllegalStateException()
        .isThrownBy(work)
        .withMessageContainingAll("resolves a different tenant", "propagate", "TaskDecorator");
    assertThat(queryCount).hasValue(0);
  }

  private static DataSource newRouter(Supplier<Object> lookupKey) {
    return new Tenants.Router() {
      @Override
      protected Object determineCurrentLookupKey() {
        return lookupKey.get();
      }
    };
  }

  @Test
  void tasksAndCalls_undeclaredTenant_failBeforeRunning() {
    routingRunner.run(_ -> {
      assertRejected(() -> callAs("north", () -> BatchScope.map(IDS, _ -> queryDatabaseName())));
      assertRejected(() ->
          callAs(
              "north",
              () -> BatchScope.call(() -> BatchScope.fork(this::queryDatabaseName).get())));
      assertRejected(() -> BatchScope.map(IDS, id -> callAs("north", () -> databases.load(id))));
      assertThat(mapAs(null)).containsOnly("fallback");
      assertThat(callAs("north", () -> databases.load(1))).isEqualTo("north");
    });
  }

  @Test
  void map_routerBehindLazyProxy_fails() {
    runner
        .withBean(DataSource.class, () -> new LazyConnectionDataSourceProxy(router))
        .run(_ -> assertRejected(() -> mapAs("north")));
  }

  @Test
  void map_routerThrowsWithoutTenant_failsOnlyIfCallerHasOne() {
    runner
        .withBean(DataSource.class, () -> newRouter(() -> Objects.requireNonNull(TENANT.get())))
        .run(_ -> {
          assertRejected(() -> mapAs("north"));
          assertThat(BatchScope.map(IDS, id -> id)).isEqualTo(IDS);
        });
  }

  @Test
  void map_tasksSwitchTenantUnderDecorator_makesOneCallPerTenant() {
    List<String> tenants = List.of("north", "south", "north", "south");

    decoratingRunner.run(_ ->
        assertThat(BatchScope.map(tenants, tenant -> callAs(tenant, () -> databases.load(1))))
            .isEqualTo(tenants));

    assertThat(queryCount).hasValue(2);
  }

  @Test
  void defer_bodySwitchesTenantUnderDecorator_loadsEachKeyAsItsTenant() {
    decoratingRunner.run(_ ->
        BatchScope.run(() -> {
          Pending<String> north = callAs("north", () -> databases.defer(1));

          assertThat(callAs("south", () -> north.get() + " " + databases.load(1)))
              .isEqualTo("north south");
        }));
  }

  @Test
  void sharedLoader_tenant_needsDeclarationRatherThanDecorator() {
    Loader<Integer, String> shared = Loader.builder().shared().build(function);

    decoratingRunner.run(_ -> assertRejected(() -> callAs("north", () -> shared.load(1))));
    routingRunner
        .withBean(BatchOptionsCustomizer.class, () -> options -> options.propagate(TENANT))
        .run(_ -> assertThat(callAs("north", () -> shared.load(1))).isEqualTo("north"));
  }

  @Test
  void map_roundRobinRouter_succeeds() {
    var counter = new AtomicInteger();

    runner
        .withBean(DataSource.class, () -> newRouter(() -> counter.incrementAndGet() % 3))
        .run(_ -> assertThat(mapAs(null)).hasSize(3));
  }

  @Test
  void map_routerReadsReadOnlyFlag_succeeds() {
    var readOnly = new TransactionTemplate(new JdbcTransactionManager(router));
    readOnly.setPropagationBehavior(TransactionDefinition.PROPAGATION_SUPPORTS);
    readOnly.setReadOnly(true);

    runner
        .withBean(
            DataSource.class,
            () -> newRouter(TransactionSynchronizationManager::isCurrentTransactionReadOnly))
        .run(_ ->
            readOnly.executeWithoutResult(
                _ -> assertThat(BatchScope.map(IDS, id -> id)).isEqualTo(IDS)));
  }

  @Test
  void map_routerUsesLoader_doesNotRecurse() {
    Loader<Integer, String> shards = Loader.of(_ -> Map.of(1, "north"));

    runner
        .withBean(DataSource.class, () -> newRouter(() -> shards.load(1)))
        .run(_ -> assertThat(BatchScope.map(IDS, id -> id)).isEqualTo(IDS));
  }

  @Test
  void map_checkDisabled_runsTasks() {
    routingRunner
        .withPropertyValues("batten.tenant-check.enabled=false")
        .run(_ -> assertThat(mapAs("north")).containsOnly("fallback"));
  }

  public static final class HibernateResolver implements CurrentTenantIdentifierResolver<String> {
    @Override
    public String resolveCurrentTenantIdentifier() {
      return Objects.requireNonNullElse(TENANT.get(), "fallback");
    }

    @Override
    public boolean validateExistingCurrentSessions() {
      return false;
    }
  }

  @Test
  void map_hibernateResolverConfiguredByClassName_failsUnlessPropagated() {
    ApplicationContextRunner hibernateRunner =
        runner.withBean(
            EntityManagerFactory.class,
            () ->
                new HibernatePersistenceProvider()
                    .createEntityManagerFactory(
                        new PersistenceConfiguration("tenants")
                            .property(PersistenceConfiguration.JDBC_DATASOURCE, router)
                            .property("jakarta.persistence.nonJtaDataSource", router)
                            .property(
                                MultiTenancySettings.MULTI_TENANT_IDENTIFIER_RESOLVER,
                                HibernateResolver.class.getName())));

    hibernateRunner.run(_ -> assertRejected(() -> mapAs("north")));
    hibernateRunner
        .withBean(TaskDecorator.class, () -> Tenants::decorate)
        .run(_ -> assertThat(mapAs("north")).containsOnly("north"));
  }
}
