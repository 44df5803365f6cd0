package dev.batten.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchEvent;
import dev.batten.BatchListener;
import dev.batten.BatchScope;
import dev.batten.FlushReason;
import dev.batten.LoaderStats;
import dev.batten.Trace;
import dev.batten.examples.BlogRepository.Post;
import dev.batten.examples.BlogRepository.Team;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples of docs/observing.md. */
class ObservingExamplesTest extends AbstractExamplesTest {

  @Test
  void assertBatched_batchedLoads_passes(@TempDir Path directory) throws IOException {
    Trace trace = Trace.record(() -> teamsOfAuthors(posts));

    trace.assertBatched().assertNoScopelessLoads().assertCalls(users, 1).assertCalls(2);

    Files.writeString(directory.resolve("trace.html"), trace.html());

    assertThat(directory.resolve("trace.html")).content().contains("<h2>users</h2>");
  }

  @Test
  void assertBatched_loadsInLoop_fails() {
    Trace trace =
        Trace.record(() ->
            BatchScope.run(() -> {
              for (Post post : posts.subList(0, 4)) {
                users.load(post.authorId());
              }
            }));

    assertThatThrownBy(trace::assertBatched).hasMessageContaining("users: 4 one-key calls");
  }

  @Test
  void recorder_asListener_recordsScope() {
    Trace.Recorder recorder = Trace.recorder();
    BatchScope.options().listener(recorder).run(() -> teamsOfAuthors(posts));
    String timeline = recorder.trace().timeline();

    assertThat(timeline).startsWith("2,000 loads, 2 calls");
  }

  @Test
  void stats_defaultLoader_countsCalls() {
    teamsOfAuthors(posts);

    LoaderStats stats = users.stats();
    double keysPerCall = stats.meanBatchSize();
    long forced = stats.flushes().get(FlushReason.WINDOW);

    assertThat(keysPerCall).isEqualTo(100);
    assertThat(forced).isZero();
  }

  @Test
  void listener_callEnds_receivesEvent() {
    LongAccumulator largest = new LongAccumulator(Math::max, 0);
    BatchListener listener =
        new BatchListener() {
          @Override
          public void onCallEnd(BatchEvent call) {
            largest.accumulate(call.size());
          }
        };
    BatchScope.options().listener(listener).run(() -> teamsOfAuthors(posts));

    assertThat(largest.get()).isEqualTo(100);
  }

  private List<Team> teamsOfAuthors(List<Post> posts) {
    return BatchScope.map(posts, post -> teams.load(users.load(post.authorId()).teamId()));
  }
}
