package dev.batten.spring.internal.context;

import static dev.batten.spring.tenancy.Tenants.TENANT;
import static dev.batten.spring.tenancy.Tenants.callAs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.spi.ScopeHandle;
import dev.batten.spring.tenancy.Tenants;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.TaskDecorator;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.security.core.context.SecurityContextHolder;

class TaskDecoratorTest {

  private static final List<Integer> ITEMS = IntStream.range(0, 200).boxed().toList();

  private final Loader<Integer, String> tenants =
      Loader.of(_ -> Map.of(1, String.valueOf(TENANT.get())));

  private static BatchScope.Options newOptions(TaskDecorator decorator) {
    return BatchScope.options()
        .window(Duration.ofHours(1))
        .grace(Duration.ofHours(1))
        .propagate(new TaskDecoratorBridge(decorator));
  }

  private String describeTenants(int item) {
    return TENANT.get() + " " + tenants.load(1) + " " + TENANT.get();
  }

  @Test
  void map_clearingDecorator_reachesTasksAndCallsAndKeepsCallersContext() throws Exception {
    callAs(
        "north",
        () -> {
          assertThat(
                  newOptions(Tenants::decorate)
                      .map(ITEMS, _ -> BatchScope.map(List.of(1), this::describeTenants)))
              .containsOnly(List.of("north north north"));
          return assertThat(TENANT.get()).isEqualTo("north");
        });

    assertThat(tenants.stats().calls()).isEqualTo(1);
  }

  @Test
  void map_decoratedRunnableRunsOnlyOnce_runsEveryItem() throws Exception {
    var options = newOptions(task -> new FutureTask<>(Tenants.decorate(task), true));

    assertThat(callAs("north", () -> options.map(ITEMS, this::describeTenants)))
        .hasSize(200)
        .containsOnly("north north north");
  }

  @Test
  void map_springSecurityDecorator_givesEachTaskItsOwnContext() {
    SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("a", ""));
    try {
      List<String> names =
          newOptions(DelegatingSecurityContextRunnable::new)
              .map(
                  Collections.nCopies(200, new TestingAuthenticationToken("b", "")),
                  token -> {
                    String name = SecurityContextHolder.getContext().getAuthentication().getName();
                    SecurityContextHolder.getContext().setAuthentication(token);
                    tenants.load(1);
                    return name;
                  });

      assertThat(names).containsOnly("a");
      assertThat(SecurityContextHolder.getContext().getAuthentication().getName()).isEqualTo("a");
    } finally {
      SecurityContextHolder.clearContext();
    }
  }

  @Test
  void map_decoratorDiscardsExceptions_throwsItemsException() {
    var failure = new IllegalStateException("item failed");

    assertThatIllegalStateException()
        .isThrownBy(() ->
            newOptions(task -> () -> new FutureTask<>(task, true).run())
                .map(
                    ITEMS,
                    _ -> {
                      throw failure;
                    }))
        .isSameAs(failure);
  }

  @Test
  void map_decoratorSkipsTask_throws() {
    assertThatIllegalStateException()
        .isThrownBy(() -> newOptions(_ -> () -> {}).map(ITEMS, this::describeTenants))
        .withMessageContaining("did not run its task");
  }

  @Test
  void handleCall_openingThreadOrTask_doesNotClearItsContext() throws Exception {
    var seenInTask = new CompletableFuture<String>();

    callAs(
        "north",
        () -> {
          try (ScopeHandle scope = newOptions(Tenants::decorate).open()) {
            assertThat(scope.call(() -> describeTenants(1))).isEqualTo("north north north");
            scope.fork(() -> seenInTask.complete(scope.call(TENANT::get) + " " + TENANT.get()));
          }
          return assertThat(TENANT.get()).isEqualTo("north");
        });

    assertThat(seenInTask.get()).isEqualTo("north north");
  }

  @Test
  void handleLoad_threadOfAnotherTenant_loadsAsOpenerAndKeepsThreadsContext() throws Exception {
    var loaded = new CompletableFuture<String>();

    try (ScopeHandle scope = callAs("north", newOptions(Tenants::decorate)::open)) {
      var publisher =
          new FutureTask<>(() ->
              callAs(
                  "south",
                  () -> {
                    scope.load(tenants, 1, (value, _) -> loaded.complete(value));
                    return TENANT.get();
                  }));
      Thread.ofVirtual().start(publisher);

      assertThat(publisher.get()).isEqualTo("south");
      assertThat(loaded.get()).isEqualTo("north");
    }
  }
}
