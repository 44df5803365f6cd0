package dev.batten.spi;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.testing.TestBridge;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ScopeLocalTest {
  private final ScopeLocal<Resource> local = ScopeLocal.withInitial(Resource::new);

  private static final class Resource implements AutoCloseable {
    private final AtomicInteger closeCount = new AtomicInteger();

    @Override
    public void close() {
      closeCount.incrementAndGet();
    }
  }

  @Test
  void get_noScope_returnsNull() {
    assertThat(local.get()).isNull();
  }

  @Test
  void get_tasksAndNestedScopes_shareOneUntilScopeEnds() {
    Resource resource =
        NO_WINDOW.call(() -> {
          assertThat(BatchScope.map(range(5), _ -> BatchScope.call(local::get)))
              .containsOnly(local.get());
          assertThat(local.get().closeCount).hasValue(0);
          return local.get();
        });
    assertThat(resource.closeCount).hasValue(1);
    assertThat(NO_WINDOW.call(local::get)).isNotSameAs(resource);
  }

  @Test
  void get_differentIdentities_returnsDifferentResources() throws Exception {
    assertThat(
            NO_WINDOW.map(
                List.of("a", "b"), user -> callWithThreadLocal(TestBridge.USER, user, local::get)))
        .doesNotHaveDuplicates();
  }

  @Test
  void get_handleClosed_closesResource() {
    Resource resource;
    try (ScopeHandle handle = NO_WINDOW.open()) {
      resource = handle.call(local::get);
      assertThat(resource.closeCount).hasValue(0);
    }
    waitUntil(() -> resource.closeCount.get() == 1);
  }
}
