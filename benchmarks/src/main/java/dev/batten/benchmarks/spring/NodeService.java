package dev.batten.benchmarks.spring;

import static java.util.Objects.requireNonNull;

import dev.batten.benchmarks.backend.Backend;
import dev.batten.spring.Batched;
import java.util.List;
import java.util.Map;

/** A bean whose single-key method is batched through its bulk method. */
public class NodeService {
  private final Backend<Long> backend;

  NodeService(Backend<Long> backend) {
    this.backend = backend;
  }

  @Batched(batchMethod = "findNextIds")
  public Long findNextId(Long id) {
    return requireNonNull(backend.fetch(List.of(id)).get(id));
  }

  public Map<Long, Long> findNextIds(List<Long> ids) {
    return backend.fetch(ids);
  }
}
