package dev.batten.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import jakarta.persistence.PersistenceConfiguration;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.jdbi.v3.core.Jdbi;
import org.jooq.SQLDialect;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.repository.config.AbstractJdbcConfiguration;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** DAOs that know nothing of Batten, on each library's default settings. */
abstract class AbstractLibrariesTest extends AbstractShopTest {
  AbstractLibrariesTest(TestDatabase database) {
    super(database);
  }

  /** Runs the DAO in a loop and in a map, and checks that only the number of statements differs. */
  private List<Integer> compareLoopWithMap(BatchScope.Fn<Integer, String, Exception> dao)
      throws Exception {
    for (int id : IDS) {
      assertThat(dao.apply(id)).isEqualTo(NAMES.get(id));
    }
    return traceStatements(NAMES, () -> TestDatabase.CHECKPOINT_ONLY.map(IDS, dao));
  }

  @Test
  void jdbcClient_inMap_sendsOneStatement() throws Exception {
    JdbcClient client = JdbcClient.create(dataSource);
    assertThat(
            compareLoopWithMap(id ->
                client
                    .sql("select * from customer where id = :id")
                    .param("id", id)
                    .query(Customer.class)
                    .single()
                    .name()))
        .containsExactly(20);
  }

  @Test
  void jdbcTemplate_nullParameterInMap_sendsOneStatement() throws Exception {
    var template = new JdbcTemplate(dataSource);
    String sql = "select name from customer where id = ? or code = ?";
    assertThat(compareLoopWithMap(id -> template.queryForObject(sql, String.class, id, null)))
        .containsExactly(20);
  }

  @Test
  void jooq_inMap_sendsOneStatement() throws Exception {
    var context = DSL.using(dataSource, SQLDialect.valueOf(database.name()));
    assertThat(
            compareLoopWithMap(id ->
                context
                    .select(DSL.field("name", String.class))
                    .from(DSL.table("customer"))
                    .where(DSL.field("id", Integer.class).eq(id))
                    .limit(1)
                    .fetchSingle()
                    .value1()))
        .containsExactly(20);
  }

  @Test
  void jdbi_inMap_sendsOneStatement() throws Exception {
    Jdbi jdbi = Jdbi.create(dataSource);
    assertThat(
            compareLoopWithMap(id ->
                jdbi.withHandle(handle -> handle.select(NAME_BY_ID, id).mapTo(String.class).one())))
        .containsExactly(20);
  }

  interface CustomerMapper {
    @Select("select name from customer where id = #{id}")
    String findName(int id);
  }

  @Test
  void myBatis_autoCommitSessionPerTask_sendsOneStatement() throws Exception {
    var configuration =
        new Configuration(new Environment("test", new JdbcTransactionFactory(), dataSource));
    configuration.addMapper(CustomerMapper.class);
    var sessions = new SqlSessionFactoryBuilder().build(configuration);
    assertThat(
            compareLoopWithMap(id -> {
              try (var session = sessions.openSession(true)) {
                return session.getMapper(CustomerMapper.class).findName(id);
              }
            }))
        .containsExactly(20);
  }

  @jakarta.persistence.Entity(name = "Customer")
  @jakarta.persistence.Table(name = "customer")
  static class CustomerEntity {
    @jakarta.persistence.Id int id;
    String name;
  }

  @Test
  void hibernate_sessionPerTaskOrShared_mergesOnlyTheFormer() throws Exception {
    try (var factory =
        new PersistenceConfiguration("test")
            .managedClass(CustomerEntity.class)
            .property("jakarta.persistence.nonJtaDataSource", dataSource)
            .createEntityManagerFactory()) {
      assertThat(
              compareLoopWithMap(id -> {
                try (var session = factory.createEntityManager()) {
                  return session.find(CustomerEntity.class, id).name;
                }
              }))
          .containsExactly(20);
      try (var shared = factory.createEntityManager()) {
        Callable<Object> work =
            () ->
                BatchScope.options()
                    .serial()
                    .map(IDS, id -> shared.find(CustomerEntity.class, id).name);
        assertThat(traceStatements(NAMES, work)).hasSize(20);
      }
    }
  }

  record Customer(@Id Integer id, String name) {}

  interface CustomerRepository extends CrudRepository<Customer, Integer> {}

  @EnableJdbcRepositories(considerNestedRepositories = true)
  static class Repositories extends AbstractJdbcConfiguration {}

  @Test
  void springDataJdbc_readOnlyTransactionPerTask_mergesAtReadCommitted() throws Exception {
    try (var context = new AnnotationConfigApplicationContext()) {
      context.registerBean(
          NamedParameterJdbcTemplate.class, () -> new NamedParameterJdbcTemplate(dataSource));
      context.registerBean(
          "transactionManager",
          JdbcTransactionManager.class,
          () -> new JdbcTransactionManager(dataSource));
      context.register(Repositories.class);
      context.refresh();
      CustomerRepository repository = context.getBean(CustomerRepository.class);
      // MariaDB's default level is repeatable read.
      assertThat(compareLoopWithMap(id -> repository.findById(id).orElseThrow().name()))
          .hasSize(database == TestDatabase.MARIADB ? 20 : 1);
    }
  }
}
