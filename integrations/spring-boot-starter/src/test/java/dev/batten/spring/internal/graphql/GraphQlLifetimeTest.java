package dev.batten.spring.internal.graphql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import dev.batten.BatchFunction;
import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import dev.batten.graphql.LoaderFetcher;
import dev.batten.spring.BattenAutoConfiguration;
import dev.batten.spring.BattenGraphQlAutoConfiguration;
import graphql.ExecutionResult;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import graphql.schema.idl.RuntimeWiring;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.graphql.autoconfigure.GraphQlAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.graphql.ExecutionGraphQlService;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.data.method.annotation.MutationMapping;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.graphql.data.method.annotation.SubscriptionMapping;
import org.springframework.graphql.execution.RuntimeWiringConfigurer;
import org.springframework.graphql.support.DefaultExecutionGraphQlRequest;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Where controller methods run, and operations that outlast their first response or their scope.
 * Needs no server.
 */
class GraphQlLifetimeTest {

  record Numeral(int value) {}

  private static final List<Numeral> NUMBERS =
      List.of(new Numeral(1), new Numeral(2), new Numeral(3));

  private static final String SQUARES = "[{square=1}, {square=4}, {square=9}]";
  private static final String SESSION = "session";

  @Controller
  static class Numbers {
    final List<String> writes = new CopyOnWriteArrayList<>();
    final CountDownLatch firstWriteDone = new CountDownLatch(1);
    final Loader<Integer, Integer> squares =
        Loader.of(BatchFunction.positional(keys -> keys.stream().map(key -> key * key).toList()));

    @QueryMapping
    List<Numeral> numbers() {
      return NUMBERS;
    }

    @QueryMapping
    List<Numeral> numbersAfterTimeout() {
      assertThatExceptionOfType(InterruptedException.class)
          .isThrownBy(new CountDownLatch(1)::await);
      return NUMBERS;
    }

    @QueryMapping
    Flux<Numeral> reactiveNumbers() {
      return Flux.fromIterable(NUMBERS).delayElements(Duration.ofMillis(1));
    }

    @QueryMapping
    boolean onVirtualThread() {
      return Thread.currentThread().isVirtual();
    }

    @QueryMapping
    boolean hasSession() {
      return TransactionSynchronizationManager.hasResource(SESSION);
    }

    @QueryMapping
    int endless() {
      for (int key = 0; ; key++) {
        squares.load(key);
      }
    }

    @MutationMapping
    int transfer() throws InterruptedException {
      writes.add("debit " + squares.load(2));
      firstWriteDone.countDown();
      // Outlasts the delay after which a cancelled scope interrupts its tasks.
      boolean released = new CountDownLatch(1).await(1500, TimeUnit.MILLISECONDS);
      writes.add("credit " + squares.load(3));
      return released ? 0 : 1;
    }

    @SubscriptionMapping
    Flux<List<Numeral>> pages() {
      return Flux.just(NUMBERS, NUMBERS);
    }

    @SchemaMapping
    int square(Numeral number) {
      return squares.load(number.value());
    }

    @SchemaMapping
    Mono<Integer> inMono(Numeral number) {
      return Mono.fromSupplier(() -> square(number));
    }

    @SchemaMapping
    Mono<Integer> inMonoElsewhere(Numeral number) {
      return inMono(number).subscribeOn(Schedulers.parallel());
    }

    @SchemaMapping
    CompletableFuture<Integer> inFuture(Numeral number) {
      return CompletableFuture.completedFuture(square(number));
    }

    @GraphQlExceptionHandler
    GraphQLError failed(RuntimeException e, GraphqlErrorBuilder<?> error) {
      return error.message(e.getClass().getSimpleName()).build();
    }
  }

  private final Numbers numbers = new Numbers();
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  BattenAutoConfiguration.class,
                  BattenGraphQlAutoConfiguration.class,
                  GraphQlAutoConfiguration.class,
                  TaskExecutionAutoConfiguration.class))
          .withPropertyValues(
              "spring.graphql.schema.locations=classpath:numbers/",
              "batten.graphql.enabled=true",
              "batten.window=1h",
              "batten.grace=1h")
          .withBean(Numbers.class, () -> numbers)
          .withBean(RuntimeWiringConfigurer.class, () -> this::wirePlainFetcher);

  private void wirePlainFetcher(RuntimeWiring.Builder wiring) {
    wiring.type(
        "Numeral",
        type ->
            type.dataFetcher("inFetcher", env -> numbers.square(env.getSource()))
                .dataFetcher(
                    "byKey",
                    LoaderFetcher.of(numbers.squares, env -> env.<Numeral>getSource().value())));
  }

  private static DefaultExecutionGraphQlRequest newRequest(String query) {
    return new DefaultExecutionGraphQlRequest(query, null, null, null, "1", null);
  }

  private static ExecutionResult execute(ApplicationContext context, String query) {
    return context
        .getBean(ExecutionGraphQlService.class)
        .execute(newRequest(query))
        .block()
        .getExecutionResult();
  }

  /** Binds a resource around the execution, as open-in-view does. */
  private static ExecutionResult executeInView(ApplicationContext context, String query) {
    TransactionSynchronizationManager.bindResource(SESSION, new ResourceHolderSupport() {});
    try {
      return execute(context, query);
    } finally {
      TransactionSynchronizationManager.unbindResource(SESSION);
    }
  }

  @ParameterizedTest(name = "Boot's virtual threads: {0}")
  @ValueSource(booleans = {false, true})
  void execute_openInView_batchesWithSameSessionAsWithoutBatten(boolean virtual) {
    runner
        .withPropertyValues("spring.threads.virtual.enabled=" + virtual)
        .run(context -> {
          assertThat(executeInView(context, "{ hasSession }").<Object>getData())
              .hasToString("{hasSession=%s}", !virtual);
          assertThat(executeInView(context, "{ numbers { square } }").<Object>getData())
              .hasToString("{numbers=" + SQUARES + "}");
        });

    assertThat(numbers.squares.stats().calls()).isEqualTo(1);
  }

  @ParameterizedTest(name = "Boot's virtual threads: {0}")
  @ValueSource(booleans = {false, true})
  void loaderFetcher_withAndWithoutOpenInView_makesOneCall(boolean virtual) {
    String query = "{ numbers { square: byKey } }";
    runner
        .withPropertyValues("spring.threads.virtual.enabled=" + virtual)
        .run(context -> {
          assertThat(executeInView(context, query).<Object>getData())
              .hasToString("{numbers=" + SQUARES + "}");
          assertThat(numbers.squares.stats().calls()).isEqualTo(1);
          assertThat(execute(context, query).<Object>getData())
              .hasToString("{numbers=" + SQUARES + "}");
          assertThat(numbers.squares.stats().calls()).isEqualTo(2);
        });
  }

  /** WebFlux cancels the service's {@code Mono} when its client disconnects. */
  @Test
  @Tag("extended")
  void mutation_cancelledBetweenWrites_finishes() {
    runner.run(context -> {
      Disposable subscription =
          context
              .getBean(ExecutionGraphQlService.class)
              .execute(newRequest("mutation { transfer }"))
              .subscribe();
      numbers.firstWriteDone.await();

      subscription.dispose();

      await()
          .untilAsserted(() -> assertThat(numbers.writes).containsExactly("debit 4", "credit 9"));
    });
  }

  @Test
  void execute_timeoutUnderOpenInView_failsOperation() {
    runner
        .withPropertyValues("batten.timeout=50ms")
        .run(context ->
            assertThatExceptionOfType(BatchTimeoutException.class)
                .isThrownBy(() -> executeInView(context, "{ endless }")));
  }

  @Test
  void execute_reactiveParentOrSubscription_batchesPerEvent() {
    runner.run(context -> {
      assertThat(execute(context, "{ onVirtualThread }").<Object>getData())
          .hasToString("{onVirtualThread=true}");
      assertThat(execute(context, "{ reactiveNumbers { square } }").<Object>getData())
          .hasToString("{reactiveNumbers=" + SQUARES + "}");
      assertThat(numbers.squares.stats().calls()).isEqualTo(1);

      Publisher<ExecutionResult> events =
          execute(context, "subscription { pages { square } }").getData();

      assertThat(Flux.from(events).map(event -> event.getData().toString()).collectList().block())
          .containsExactly("{pages=" + SQUARES + "}", "{pages=" + SQUARES + "}");
      assertThat(numbers.squares.stats().calls()).isEqualTo(3);
    });
  }

  @ParameterizedTest
  @ValueSource(strings = {"inMono", "inMonoElsewhere", "inFuture", "inFetcher"})
  void load_outsideTask_returnsWithoutTimer(String field) {
    runner.run(context -> {
      for (String parent : List.of("numbers", "reactiveNumbers")) {
        String query = "{ all: %s { n: %s } }".formatted(parent, field);
        assertThat(execute(context, query).<Object>getData())
            .hasToString("{all=[{n=1}, {n=4}, {n=9}]}");
      }
    });

    assertThat(numbers.squares.stats().calls()).isEqualTo(6);
  }

  @Test
  void execute_fieldsAfterTimeout_failAndResponseCompletes() {
    runner
        .withPropertyValues("batten.timeout=50ms")
        .run(context ->
            assertThat(execute(context, "{ numbersAfterTimeout { square } }").getErrors())
                .extracting(GraphQLError::getMessage)
                .hasSize(3)
                .isSubsetOf("BatchTimeoutException", "CancellationException"));
  }
}
