package dev.batten;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestOptions.SHORT_TIMEOUT;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.TestBridge;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PendingTest extends AbstractThreadKindTest {
  @Test
  void find_absentKeyOrNullResult_isEmpty() {
    NO_WINDOW.run(() -> {
      assertThat(loader.defer(1).find()).hasValue("v1");
      assertThat(loader.defer(-1).find()).isEmpty();
      assertThat(BatchScope.fork(() -> null).find()).isEmpty();
    });
  }

  @Test
  void get_timeoutExpires_canBeRetried() {
    NO_WINDOW.run(() -> {
      List<Pending<String>> pending = List.of(slow.defer(1), BatchScope.fork(() -> slow.load(1)));
      assertThat(pending)
          .allSatisfy(each ->
              assertThatThrownBy(() -> each.get(SHORT_TIMEOUT))
                  .isInstanceOfSatisfying(
                      BatchTimeoutException.class,
                      e -> assertThat(e.source()).isEqualTo(BatchTimeoutException.Source.WAIT)));
      blocking.release();
      assertThat(pending).map(each -> each.get(HOUR)).containsOnly("v1");
    });
    assertThat(blocking.calls).hasSize(1);
  }

  @Test
  void deferAll_missingKey_failsOnlyItsPending() {
    NO_WINDOW.run(() ->
        assertThat(loader.deferAll(List.of(1, -1, 1)))
            .map(Pending::find)
            .containsExactly(Optional.of("v1"), Optional.empty(), Optional.of("v1")));
    assertThat(backend.calls).containsExactly(List.of(1, -1));
  }

  @Test
  void defer_inTransactionBegunInScope_makesOneCall() throws Exception {
    NO_WINDOW.run(() ->
        callWithThreadLocal(
            TestBridge.TRANSACTION,
            "open",
            () ->
                assertThat(range(20).stream().map(loader::defer).toList())
                    .map(Pending::get)
                    .isEqualTo(expectedValues(20))));
    assertThat(backend.getSizes()).containsExactly(20);
  }
}
