package dev.batten.benchmarks.spring;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.benchmarks.backend.Database;
import dev.batten.benchmarks.backend.DatabaseBackend;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** The application, on the benchmarks' PostgreSQL pool. It runs until the JVM exits. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
class NodeApplication {

  @GuardedBy("NodeApplication.class")
  private static @Nullable ApplicationContext context;

  /** Returns the bean of {@code type}. The first call starts the application. */
  static synchronized <T> T getBean(Class<T> type) {
    if (context == null) {
      context =
          new SpringApplicationBuilder(NodeApplication.class)
              .bannerMode(Banner.Mode.OFF)
              .properties("batten.repositories.enabled=true")
              .run();
    }
    return context.getBean(type);
  }

  @Bean
  DataSource dataSource() {
    return DatabaseBackend.getInstance(Database.POSTGRES).getDataSource();
  }

  @Bean
  NodeService nodeService() {
    return new NodeService(DatabaseBackend.getInstance(Database.POSTGRES));
  }
}
