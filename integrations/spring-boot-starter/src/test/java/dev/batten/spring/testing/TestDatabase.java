package dev.batten.spring.testing;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.batten.spring.shop.Shop;
import java.util.UUID;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** An empty schema that is dropped on close. */
public record TestDatabase(String url, String schema) implements AutoCloseable {

  public static TestDatabase createH2() {
    return create("jdbc:h2:mem:tests;DB_CLOSE_DELAY=-1;DATABASE_TO_LOWER=TRUE");
  }

  public static TestDatabase createPostgres() {
    return create(
        requireNonNull(
            System.getenv("BATTEN_POSTGRES_URL"),
            "BATTEN_POSTGRES_URL is not set; use scripts/with-postgres"));
  }

  private static TestDatabase create(String url) {
    var database = new TestDatabase(url, "spring_" + UUID.randomUUID().toString().replace("-", ""));
    database.execute("create schema " + database.schema());
    return database;
  }

  public HikariDataSource createPool(int size) {
    var pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setSchema(schema);
    pool.setMaximumPoolSize(size);
    return pool;
  }

  /** Starts the shop on this schema, with one connection and a window that never expires. */
  public ConfigurableApplicationContext startShop(WebApplicationType type, String... properties) {
    return new SpringApplicationBuilder(Shop.class)
        .web(type)
        .initializers((GenericApplicationContext context) ->
            context.registerBean(HikariDataSource.class, () -> createPool(1)))
        .properties(
            "batten.graphql.enabled=true",
            "batten.window=1h",
            "batten.grace=1h",
            "server.address=127.0.0.1",
            "server.port=0",
            "spring.jpa.hibernate.ddl-auto=create-only",
            "spring.flyway.enabled=false",
            "spring.main.banner-mode=off")
        .properties(properties)
        .run();
  }

  private void execute(String sql) {
    JdbcClient.create(new DriverManagerDataSource(url)).sql(sql).update();
  }

  @Override
  public void close() {
    execute("drop schema " + schema + " cascade");
  }
}
