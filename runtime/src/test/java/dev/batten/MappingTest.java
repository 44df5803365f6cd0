package dev.batten;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.testing.AbstractThreadKindTest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Streams that load. */
class MappingTest extends AbstractThreadKindTest {

  @Test
  void mapping_severalChunks_makesOneCallEachInOrder() {
    assertThat(
            NO_WINDOW.call(
                () -> range(25).stream().gather(BatchScope.mapping(10, loader::load)).toList()))
        .isEqualTo(expectedValues(25));
    assertThat(backend.getSizes()).containsExactly(10, 10, 5);
  }

  @Test
  void mapping_repeatedKey_isCachedPerChunk() {
    assertThat(Stream.of(1, 1, 1, 1).gather(BatchScope.mapping(2, loader::load)))
        .containsExactly("v1", "v1", "v1", "v1");
    assertThat(backend.calls).containsExactly(List.of(1), List.of(1));
  }

  @Test
  void mapping_infiniteStream_stopsWithDownstream() {
    var read = new AtomicInteger();
    assertThat(
            Stream.generate(read::getAndIncrement)
                .gather(BatchScope.mapping(10, loader::load))
                .limit(15)
                .toList())
        .isEqualTo(expectedValues(15));
    assertThat(read).hasValue(20);
    assertThat(backend.getKeys()).hasSize(20);
  }

  @Test
  void mapping_emptyStream_makesNoCall() {
    assertThat(range(0).stream().gather(BatchScope.mapping(10, loader::load))).isEmpty();
    assertThat(backend.calls).isEmpty();
  }

  @Test
  void mapping_itemFails_endsAfterEarlierChunks() {
    var seen = new ArrayList<String>();
    assertThatThrownBy(() ->
            Stream.of(0, 1, 2, -3, 4)
                .gather(BatchScope.mapping(2, loader::load))
                .forEach(seen::add))
        .isInstanceOf(MissingKeyException.class);
    assertThat(seen).isEqualTo(expectedValues(2));
    assertThat(backend.getKeys()).doesNotContain(4);
  }

  @Test
  void mapping_gathererReused_servesEachStream() {
    var loading = BatchScope.mapping(7, loader::load);
    assertThat(range(100).parallelStream().gather(loading).toList()).isEqualTo(expectedValues(100));
    assertThat(range(3).stream().gather(loading).toList()).isEqualTo(expectedValues(3));
  }
}
