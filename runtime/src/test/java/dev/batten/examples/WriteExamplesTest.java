package dev.batten.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Batcher;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The examples of docs/writes.md. */
class WriteExamplesTest extends AbstractExamplesTest {
  private record Comment(long authorId, String text) {}

  /** The stored comments. A comment's ID is its index. */
  private final List<Comment> table = new ArrayList<>();

  @Test
  void submit_equalItems_insertsEachInOneCall() {
    Batcher<Comment, Long> inserts = Batcher.of(comments -> insertComments(comments));

    List<Long> ids =
        BatchScope.map(posts, post -> inserts.submit(new Comment(post.authorId(), "Welcome")));

    assertThat(ids)
        .doesNotHaveDuplicates()
        .map(id -> table.get(id.intValue()).authorId())
        .isEqualTo(posts.stream().map(BlogRepository.Post::authorId).toList());
    assertThat(inserts.stats().calls()).isOne();
  }

  @Test
  void submit_sharedBatcherWithoutScope_insertsItem() {
    Batcher<Comment, Long> inserts =
        Batcher.builder().name("comments").shared().maxBatchSize(500).build(this::insertComments);
    Comment comment = new Comment(1, "Welcome");

    assertThat(List.of(inserts.submit(comment), inserts.submit(comment))).containsExactly(0L, 1L);
    assertThat(table).containsExactly(comment, comment);
  }

  private synchronized List<Long> insertComments(List<Comment> comments) {
    int firstId = table.size();
    table.addAll(comments);
    return LongStream.range(firstId, table.size()).boxed().toList();
  }
}
