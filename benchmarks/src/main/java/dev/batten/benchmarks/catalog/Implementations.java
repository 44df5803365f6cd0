package dev.batten.benchmarks.catalog;

import dev.batten.benchmarks.handler.BattenHandlers;
import dev.batten.benchmarks.handler.DataLoaderHandlers;
import dev.batten.benchmarks.workload.Implementation;

/** The implementations that several sections of the report use. */
final class Implementations {
  static final Implementation<Long> LOAD_ALL =
      new Implementation<>("loadAll", BattenHandlers::createLoadAll);
  static final Implementation<Long> DEFER =
      new Implementation<>("defer", BattenHandlers::createDefer);
  static final Implementation<Long> MAP = new Implementation<>("map", BattenHandlers::createMap);
  static final Implementation<Long> LOAD_MANY =
      new Implementation<>("java-dataloader, loadMany", DataLoaderHandlers::createLoadMany);
  static final Implementation<Long> FUTURES =
      new Implementation<>("java-dataloader, per request", DataLoaderHandlers::createFutures);
  static final String NODE_NAME = "Node's dataloader";

  private Implementations() {}
}
