package dev.batten.benchmarks.spring;

import dev.batten.BatchFunction;
import dev.batten.Loader;
import dev.batten.benchmarks.handler.BattenHandlers;
import dev.batten.benchmarks.workload.RequestHandler;
import dev.batten.benchmarks.workload.Workload;

/** Requests that run a task per key against the beans of {@link NodeApplication}. */
public final class SpringHandlers {
  private SpringHandlers() {}

  public static RequestHandler<Long> createBatchedMethod(Workload<Long> workload) {
    return BattenHandlers.createLookupMap(
        NodeApplication.getBean(NodeService.class)::findNextId, workload);
  }

  public static RequestHandler<Long> createServiceLoader(Workload<Long> workload) {
    Loader<Long, Long> loader = Loader.of(NodeApplication.getBean(NodeService.class)::findNextIds);
    return BattenHandlers.createLookupMap(loader::load, workload);
  }

  public static RequestHandler<Long> createFindById(Workload<Long> workload) {
    NodeRepository repository = NodeApplication.getBean(NodeRepository.class);
    return BattenHandlers.createLookupMap(
        id -> repository.findById(id).orElseThrow().getNextId(), workload);
  }

  public static RequestHandler<Long> createRepositoryLoader(Workload<Long> workload) {
    NodeRepository repository = NodeApplication.getBean(NodeRepository.class);
    Loader<Long, Node> loader =
        Loader.of(BatchFunction.keyedBy(repository::findAllById, Node::getId));
    return BattenHandlers.createLookupMap(id -> loader.load(id).getNextId(), workload);
  }
}
