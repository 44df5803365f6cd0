package dev.batten.benchmarks.dao;

import static java.util.Objects.requireNonNull;

import dev.batten.benchmarks.spring.Node;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.hibernate.cfg.JdbcSettings;
import org.hibernate.jpa.HibernatePersistenceConfiguration;
import org.jdbi.v3.core.Jdbi;
import org.jooq.SQLDialect;
import org.jooq.impl.DSL;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;

/** Creates DAOs that return the {@code next_id} of one id. None of them depends on Batten. */
final class Daos {
  private static final String SQL = "select next_id from bench_node where id = ?";

  /** The MyBatis mapper. */
  interface NodeMapper {
    @Select("select next_id from bench_node where id = #{id}")
    long findNextId(long id);
  }

  private Daos() {}

  static UnaryOperator<Long> create(DaoLibrary library, DataSource dataSource) {
    return switch (library) {
      case JDBC_CLIENT -> {
        var client = JdbcClient.create(dataSource);
        yield id -> client.sql(SQL).param(id).query(Long.class).single();
      }
      case JDBC_TEMPLATE -> {
        var template = new JdbcTemplate(dataSource);
        yield id -> requireNonNull(template.queryForObject(SQL, Long.class, id));
      }
      case SPRING_DATA_JDBC -> SpringDataJdbcDao.create(dataSource);
      case JOOQ -> createJooqDao(dataSource);
      case JDBI -> {
        var jdbi = Jdbi.create(dataSource);
        yield id -> jdbi.withHandle(handle -> handle.select(SQL, id).mapTo(Long.class).one());
      }
      case MYBATIS -> createMyBatisDao(dataSource);
      case HIBERNATE -> createHibernateDao(dataSource);
    };
  }

  private static UnaryOperator<Long> createJooqDao(DataSource dataSource) {
    var context = DSL.using(dataSource, SQLDialect.POSTGRES);
    var table = DSL.table(DSL.name("bench_node"));
    var idField = DSL.field(DSL.name("id"), Long.class);
    var nextIdField = DSL.field(DSL.name("next_id"), Long.class);
    return id ->
        context.select(nextIdField).from(table).where(idField.eq(id)).fetchSingle().value1();
  }

  /** Opens an auto-commit session per call. */
  private static UnaryOperator<Long> createMyBatisDao(DataSource dataSource) {
    var configuration =
        new Configuration(new Environment("benchmarks", new JdbcTransactionFactory(), dataSource));
    configuration.addMapper(NodeMapper.class);
    var sessionFactory = new SqlSessionFactoryBuilder().build(configuration);
    return id -> {
      try (var session = sessionFactory.openSession(true)) {
        return session.getMapper(NodeMapper.class).findNextId(id);
      }
    };
  }

  /** Opens a session per call. */
  private static UnaryOperator<Long> createHibernateDao(DataSource dataSource) {
    var sessionFactory =
        new HibernatePersistenceConfiguration("benchmarks")
            .managedClass(Node.class)
            .property(JdbcSettings.JAKARTA_NON_JTA_DATASOURCE, dataSource)
            .createEntityManagerFactory();
    return id -> sessionFactory.fromSession(session -> session.find(Node.class, id).getNextId());
  }
}
