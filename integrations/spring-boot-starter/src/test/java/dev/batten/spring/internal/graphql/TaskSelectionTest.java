package dev.batten.spring.internal.graphql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchFunction;
import dev.batten.Loader;
import dev.batten.graphql.BatchingInstrumentation;
import dev.batten.spring.BatchScoped;
import dev.batten.spring.BattenAutoConfiguration;
import dev.batten.spring.BattenGraphQlAutoConfiguration;
import graphql.ExecutionResult;
import graphql.execution.instrumentation.Instrumentation;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.parameters.InstrumentationFieldFetchParameters;
import graphql.schema.DataFetcher;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.graphql.autoconfigure.GraphQlAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.graphql.ExecutionGraphQlService;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.graphql.execution.BatchLoaderRegistry;
import org.springframework.graphql.support.DefaultExecutionGraphQlRequest;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Tests which controller methods run as tasks. */
class TaskSelectionTest {

  record Item(int id) {}

  @Controller
  static class PlainController {
    @QueryMapping
    List<Item> items() {
      return List.of(new Item(1), new Item(2));
    }

    @QueryMapping
    String thread() {
      return Thread.currentThread().getName();
    }

    @QueryMapping
    Callable<String> callableThread() {
      return this::thread;
    }
  }

  static class BaseController {
    final Loader<Integer, String> names =
        Loader.of(BatchFunction.positional(ids -> ids.stream().map(id -> "n" + id).toList()));

    @SchemaMapping(typeName = "Named")
    String name(Item item) {
      return names.load(item.id());
    }
  }

  @Controller
  @BatchScoped
  static class AnnotatedController extends BaseController {
    @QueryMapping
    Mono<String> reactiveThread() {
      return Mono.just(Thread.currentThread().getName());
    }
  }

  @Controller
  static class InvalidController {
    @BatchScoped
    @QueryMapping
    Mono<String> reactiveThread() {
      return Mono.empty();
    }
  }

  /** An instrumentation that replaces the value of the field "name", if that is a string. */
  private record NameInstrumentation(DataFetcher<?> replacement) implements Instrumentation {
    @Override
    public DataFetcher<?> instrumentDataFetcher(
        DataFetcher<?> fetcher,
        InstrumentationFieldFetchParameters parameters,
        InstrumentationState state) {
      return env -> {
        Object value = fetcher.get(env);
        return value instanceof String && env.getField().getName().equals("name")
            ? replacement.get(env)
            : value;
      };
    }
  }

  private final AnnotatedController annotated = new AnnotatedController();
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  BattenAutoConfiguration.class,
                  BattenGraphQlAutoConfiguration.class,
                  GraphQlAutoConfiguration.class,
                  TaskExecutionAutoConfiguration.class))
          .withPropertyValues(
              "spring.graphql.schema.locations=classpath:selection/",
              "batten.window=1h",
              "batten.grace=1h")
          .withBean(PlainController.class);

  private static ExecutionResult execute(ApplicationContext context, String query) {
    return context
        .getBean(ExecutionGraphQlService.class)
        .execute(new DefaultExecutionGraphQlRequest(query, null, null, null, "1", null))
        .block()
        .getExecutionResult();
  }

  private static String getThreadName(ApplicationContext context, String field) {
    return execute(context, "{ " + field + " }").<Map<String, String>>getData().get(field);
  }

  @Test
  void execute_defaults_keepsSpringsThreads() {
    runner.run(context -> {
      assertThat(getThreadName(context, "thread")).isEqualTo(Thread.currentThread().getName());
      assertThat(getThreadName(context, "callableThread")).startsWith("task-");
    });
  }

  @Test
  void execute_virtualThreads_runsMethodsAsTasks() {
    runner
        .withPropertyValues("spring.threads.virtual.enabled=true")
        .run(context -> assertThat(getThreadName(context, "thread")).startsWith("batten-"));
  }

  @Test
  void execute_virtualThreadsWithConcurrencyLimit_keepsSpringsExecutor() {
    runner
        .withPropertyValues(
            "spring.threads.virtual.enabled=true",
            "spring.task.execution.simple.concurrency-limit=2")
        .run(context -> assertThat(getThreadName(context, "thread")).startsWith("task-"));
  }

  @Test
  void execute_annotatedClass_runsOnlyItsBlockingMethodsAsTasks() {
    runner
        .withBean(AnnotatedController.class, () -> annotated)
        .run(context -> {
          String ownName = Thread.currentThread().getName();
          assertThat(execute(context, "{ items { name } }").<Object>getData())
              .hasToString("{items=[{name=n1}, {name=n2}]}");
          assertThat(getThreadName(context, "thread")).isEqualTo(ownName);
          assertThat(getThreadName(context, "reactiveThread")).isEqualTo(ownName);
        });

    assertThat(annotated.names.stats().calls()).isEqualTo(1);
  }

  @ParameterizedTest(name = "forkFetchers: {0}")
  @ValueSource(booleans = {false, true})
  void execute_declaredInstrumentation_usesItsSettingsAndOthersSeeValues(boolean forkFetchers) {
    runner
        .withBean(AnnotatedController.class, () -> annotated)
        .withBean(
            BatchingInstrumentation.class,
            () -> BatchingInstrumentation.builder().forkFetchers(forkFetchers).trace(true).build())
        .withBean(NameInstrumentation.class, () -> new NameInstrumentation(_ -> "***"))
        .run(context -> {
          ExecutionResult result = execute(context, "{ items { name } }");

          assertThat(result.<Object>getData()).hasToString("{items=[{name=***}, {name=***}]}");
          assertThat(result.getExtensions()).containsKey("batten");
        });

    assertThat(annotated.names.stats().calls()).isEqualTo(1);
  }

  @Test
  void execute_wrapperOfTaskUsesDataLoader_dispatchesIt() {
    DataFetcher<?> fromDataLoader =
        env -> env.getDataLoader("titles").load(env.<Item>getSource().id());

    runner
        .withBean(AnnotatedController.class, () -> annotated)
        .withBean(NameInstrumentation.class, () -> new NameInstrumentation(fromDataLoader))
        .run(context -> {
          context
              .getBean(BatchLoaderRegistry.class)
              .<Integer, String>forName("titles")
              .registerBatchLoader((ids, _) -> Flux.fromIterable(ids).map(id -> "t" + id));

          assertThat(execute(context, "{ items { name } }").<Object>getData())
              .hasToString("{items=[{name=t1}, {name=t2}]}");
        });
  }

  @Test
  void startup_annotatedReactiveMethod_fails() {
    runner
        .withBean(InvalidController.class)
        .run(context ->
            assertThat(context)
                .getFailure()
                .hasMessageContaining("InvalidController.reactiveThread must be blocking"));
  }
}
