package dev.batten.spring.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.internal.arjuna.utils.UuidProcessId;
import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.spring.BattenAutoConfiguration;
import jakarta.transaction.TransactionManager;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Tests which transactions are propagated to tasks. The JTA provider is Narayana. */
class UnsupportedTransactionTest {

  private final Loader<Integer, Integer> echo = Loader.of(BatchFunction.positional(keys -> keys));
  private final DataSource source = new DriverManagerDataSource("jdbc:h2:mem:");
  private final TransactionManager narayana =
      com.arjuna.ats.jta.TransactionManager.transactionManager();
  private final JtaTransactionManager jta = new JtaTransactionManager(narayana);

  @BeforeAll
  static void disableNarayanaPorts() {
    arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
    arjPropertyManager.getCoreEnvironmentBean().setProcessImplementation(new UuidProcessId());
    arjPropertyManager.getObjectStoreEnvironmentBean().setObjectStoreDir("target/narayana");
  }

  private static ApplicationContextRunner withBean(PlatformTransactionManager manager) {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(BattenAutoConfiguration.class))
        .withBean(PlatformTransactionManager.class, () -> manager);
  }

  private static void runIn(PlatformTransactionManager manager, Runnable body) {
    var transaction = new TransactionTemplate(manager);
    transaction.setName("checkout");
    transaction.executeWithoutResult(_ -> body.run());
  }

  private List<Integer> map() {
    return BatchScope.map(List.of(1, 2), echo::load);
  }

  private void assertMapThrowsAndScopelessLoadSucceeds() {
    assertThatIllegalStateException()
        .isThrownBy(this::map)
        .withMessageContainingAll("cannot be propagated", "NOT_SUPPORTED");
    assertThat(echo.load(1)).isEqualTo(1);
  }

  private void assertMapThrowsAfterQuery() {
    JdbcClient.create(source).sql("select 1").query().singleValue();
    assertMapThrowsAndScopelessLoadSucceeds();
  }

  @Test
  void map_jtaTransaction_throwsWithItsName() {
    assertThatIllegalStateException()
        .isThrownBy(() -> runIn(jta, this::map))
        .withMessageContaining("transaction 'checkout' cannot be propagated");
    assertThat(TransactionThreadState.read()).isEqualTo(TransactionThreadState.NONE);
  }

  @Test
  void map_jtaWithConnectionAndNoManagerBean_throws() {
    runIn(jta, this::assertMapThrowsAfterQuery);
  }

  @Test
  void map_jtaBegunOutsideSpring_throws() {
    withBean(jta)
        .run(_ -> {
          narayana.begin();
          try {
            assertMapThrowsAfterQuery();
            runIn(jta, this::assertMapThrowsAfterQuery);
          } finally {
            narayana.rollback();
          }
          assertThat(map()).containsExactly(1, 2);
        });
  }

  @Test
  void map_jtaNestedWithLocalTransaction_throws() {
    var local = new JdbcTransactionManager(source);

    withBean(jta)
        .run(_ -> {
          runIn(local, () -> runIn(jta, this::assertMapThrowsAfterQuery));
          runIn(jta, () -> runIn(local, this::assertMapThrowsAfterQuery));
          runIn(local, () -> assertThat(map()).containsExactly(1, 2));
        });
  }

  @Test
  void map_jtaSuspendedByNotSupported_succeeds() {
    var outside = new TransactionTemplate(jta);
    outside.setPropagationBehavior(TransactionDefinition.PROPAGATION_NOT_SUPPORTED);

    withBean(jta)
        .run(_ ->
            runIn(
                jta,
                () -> outside.executeWithoutResult(_ -> assertThat(map()).containsExactly(1, 2))));
  }

  @Test
  void map_otherStore_propagatesOnlyWithManagerBean() {
    var store = new OtherStore();

    runIn(store, this::assertMapThrowsAndScopelessLoadSucceeds);
    withBean(store)
        .run(_ ->
            runIn(
                store,
                () ->
                    assertThat(BatchScope.map(List.of(1, 2), _ -> store.getSession()))
                        .containsOnly(store.getSession())));
  }

  /**
   * Binds a session that does not report whether it has a transaction, as MongoDB's manager does.
   */
  private static final class OtherStore extends AbstractPlatformTransactionManager
      implements ResourceTransactionManager {
    private static final long serialVersionUID = 1;

    Object getSession() {
      return TransactionSynchronizationManager.getResource(this);
    }

    @Override
    public Object getResourceFactory() {
      return this;
    }

    @Override
    protected Object doGetTransaction() {
      return new Object();
    }

    @Override
    protected void doBegin(Object transaction, TransactionDefinition definition) {
      TransactionSynchronizationManager.bindResource(this, transaction);
    }

    @Override
    protected void doCommit(DefaultTransactionStatus status) {}

    @Override
    protected void doRollback(DefaultTransactionStatus status) {}

    @Override
    protected void doCleanupAfterCompletion(Object transaction) {
      TransactionSynchronizationManager.unbindResource(this);
    }
  }
}
