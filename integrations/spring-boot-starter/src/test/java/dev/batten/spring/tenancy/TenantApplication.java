package dev.batten.spring.tenancy;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.spring.BatchScoped;
import graphql.schema.DataFetcher;
import graphql.schema.GraphQLFieldDefinition;
import graphql.schema.idl.SchemaDirectiveWiring;
import graphql.schema.idl.SchemaDirectiveWiringEnvironment;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.graphql.autoconfigure.GraphQlAutoConfiguration;
import org.springframework.boot.graphql.autoconfigure.servlet.GraphQlWebMvcAutoConfiguration;
import org.springframework.boot.http.converter.autoconfigure.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.DispatcherServletAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.graphql.data.method.annotation.BatchMapping;
import org.springframework.graphql.data.method.annotation.MutationMapping;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.graphql.execution.RuntimeWiringConfigurer;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.annotation.RequestScope;

/**
 * A web application with a routing data source, a directive that masks strings, and a
 * request-scoped bean. It lists its auto-configurations so that a test can run it without the
 * starter's.
 */
@ImportAutoConfiguration({
  DispatcherServletAutoConfiguration.class,
  GraphQlAutoConfiguration.class,
  GraphQlWebMvcAutoConfiguration.class,
  HttpMessageConvertersAutoConfiguration.class,
  JacksonAutoConfiguration.class,
  TaskExecutionAutoConfiguration.class,
  TomcatServletWebServerAutoConfiguration.class,
  WebMvcAutoConfiguration.class
})
@Import(TenantApplication.AccountController.class)
public class TenantApplication {

  public record Account(int id) {}

  public static class VisitCounter {
    private final AtomicInteger count = new AtomicInteger();

    public int increment() {
      return count.incrementAndGet();
    }
  }

  @RestController
  static class AccountController {
    private final DataSource dataSource;
    private final VisitCounter visits;
    private final Loader<Integer, String> databases;

    AccountController(
        DataSource dataSource, VisitCounter visits, Loader<Integer, String> databases) {
      this.dataSource = dataSource;
      this.visits = visits;
      this.databases = databases;
    }

    @QueryMapping
    List<Account> accounts() {
      return List.of(new Account(1), new Account(2), new Account(3));
    }

    @MutationMapping
    String plain() {
      return Tenants.queryDatabaseName(dataSource);
    }

    @SchemaMapping
    String database(Account account) {
      return Tenants.queryDatabaseName(dataSource);
    }

    @SchemaMapping
    String secret(Account account) {
      return "secret";
    }

    @SchemaMapping
    int visit(Account account) {
      return visits.increment();
    }

    @SchemaMapping
    String loaded(Account account) {
      return databases.load(account.id());
    }

    @BatchMapping
    List<String> label(List<Account> accounts) {
      return Collections.nCopies(accounts.size(), Tenants.queryDatabaseName(dataSource));
    }

    @GetMapping("/accounts")
    String listAccounts() {
      List<String> names =
          BatchScope.map(accounts(), account -> database(account) + "/" + loaded(account));
      BatchScope.map(accounts(), this::visit);
      return names + " " + visits.increment() + " " + Tenants.TENANT.get();
    }

    @ExceptionHandler
    String handleFailure(IllegalStateException e) {
      return e.getMessage();
    }
  }

  /** The part of the application that asks for batching. */
  @Controller
  public static class AnnotatedController {
    private final AccountController accounts;
    private final Loader<Integer, String> databases;

    AnnotatedController(AccountController accounts, Loader<Integer, String> databases) {
      this.accounts = accounts;
      this.databases = databases;
    }

    @BatchScoped
    @SchemaMapping
    String annotatedLoaded(Account account) {
      return databases.load(account.id());
    }

    @BatchScoped
    @SchemaMapping
    String annotatedSecret(Account account) {
      return accounts.secret(account);
    }

    @BatchScoped
    @SchemaMapping
    int annotatedVisit(Account account) {
      return accounts.visit(account);
    }

    @BatchScoped
    @MutationMapping
    String annotated() {
      return accounts.plain();
    }
  }

  @Bean
  DataSource dataSource() {
    return new Tenants.Router();
  }

  @Bean
  Loader<Integer, String> databases(DataSource dataSource) {
    return Loader.of(
        BatchFunction.positional(
            ids -> Collections.nCopies(ids.size(), Tenants.queryDatabaseName(dataSource))));
  }

  @Bean
  @RequestScope
  VisitCounter visitCounter() {
    return new VisitCounter();
  }

  @Bean
  Filter tenantFilter() {
    return (request, response, chain) -> {
      Tenants.TENANT.set(((HttpServletRequest) request).getHeader("Tenant"));
      try {
        chain.doFilter(request, response);
      } finally {
        Tenants.TENANT.remove();
      }
    };
  }

  @Bean
  RuntimeWiringConfigurer maskDirective() {
    return wiring ->
        wiring.directive(
            "mask",
            new SchemaDirectiveWiring() {
              @Override
              public GraphQLFieldDefinition onField(
                  SchemaDirectiveWiringEnvironment<GraphQLFieldDefinition> environment) {
                DataFetcher<?> original = environment.getFieldDataFetcher();
                return environment.setFieldDataFetcher(env -> {
                  Object value = original.get(env);
                  return value instanceof String ? "***" : value;
                });
              }
            });
  }
}
