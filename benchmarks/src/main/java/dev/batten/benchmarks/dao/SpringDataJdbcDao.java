package dev.batten.benchmarks.dao;

import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.repository.config.AbstractJdbcConfiguration;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.CrudRepository;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** A Spring Data JDBC repository, whose {@code findById} opens a read-only transaction per call. */
@Configuration
@EnableJdbcRepositories(considerNestedRepositories = true)
class SpringDataJdbcDao extends AbstractJdbcConfiguration {

  @Table("bench_node")
  record NodeRow(@Id long id, long nextId) {}

  interface NodeRowRepository extends CrudRepository<NodeRow, Long> {}

  static UnaryOperator<Long> create(DataSource dataSource) {
    var context = new AnnotationConfigApplicationContext();
    context.registerBean(DataSource.class, () -> dataSource);
    context.register(SpringDataJdbcDao.class);
    context.refresh();
    var repository = context.getBean(NodeRowRepository.class);
    return id -> repository.findById(id).orElseThrow().nextId();
  }

  @Bean
  NamedParameterJdbcTemplate jdbcTemplate(DataSource dataSource) {
    return new NamedParameterJdbcTemplate(dataSource);
  }

  @Bean
  JdbcTransactionManager transactionManager(DataSource dataSource) {
    return new JdbcTransactionManager(dataSource);
  }
}
