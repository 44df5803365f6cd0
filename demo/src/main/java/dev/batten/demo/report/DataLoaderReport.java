package dev.batten.demo.report;

import dev.batten.BatchFunction;
import dev.batten.demo.data.Customer;
import dev.batten.demo.data.Line;
import dev.batten.demo.data.Nation;
import dev.batten.demo.data.Order;
import dev.batten.demo.data.OrderDao;
import dev.batten.demo.data.Part;
import dev.batten.demo.data.Supplier;
import dev.batten.demo.report.Row.Item;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.dataloader.DataLoader;
import org.dataloader.DataLoaderFactory;
import org.dataloader.DataLoaderRegistry;

/** The same batches from java-dataloader: chained futures, and a loop that dispatches them. */
record DataLoaderReport(OrderDao dao) implements Report {

  @Override
  public List<Row> render(List<Order> orders) {
    var request = new Request(dao);
    var rows = collectAll(orders.stream().map(request::loadRow).toList());
    // Each query runs inside its dispatch, so an empty registry means that the work is done.
    while (request.registry.dispatchDepth() > 0) {
      request.registry.dispatchAll();
    }
    return rows.join();
  }

  private static <T> CompletableFuture<List<T>> collectAll(List<CompletableFuture<T>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
        .thenApply(_ -> futures.stream().map(CompletableFuture::join).toList());
  }

  /** A DataLoader holds its cache, so every request needs its own. */
  private static final class Request {
    private final DataLoaderRegistry registry = new DataLoaderRegistry();
    private final DataLoader<Long, Customer> customers;
    private final DataLoader<Long, Nation> nations;
    private final DataLoader<Long, List<Line>> lines;
    private final DataLoader<Long, Part> parts;
    private final DataLoader<Long, Supplier> suppliers;

    Request(OrderDao dao) {
      customers = register("customers", BatchFunction.keyedBy(dao::findCustomers, Customer::id));
      nations = register("nations", BatchFunction.keyedBy(dao::findNations, Nation::id));
      lines = register("lines", BatchFunction.groupedBy(dao::findLines, Line::orderId));
      parts = register("parts", BatchFunction.keyedBy(dao::findParts, Part::id));
      suppliers = register("suppliers", BatchFunction.keyedBy(dao::findSuppliers, Supplier::id));
    }

    CompletableFuture<Row> loadRow(Order order) {
      var customer = customers.load(order.customerId());
      var nation = customer.thenCompose(c -> nations.load(c.nationId()));
      var items =
          lines
              .load(order.id())
              .thenCompose(l -> collectAll(l.stream().map(this::loadItem).toList()));
      return nation.thenCombine(items, (n, i) -> new Row(order, customer.join(), n, i));
    }

    CompletableFuture<Item> loadItem(Line line) {
      return parts
          .load(line.partId())
          .thenCombine(suppliers.load(line.supplierId()), (p, s) -> new Item(line, p, s));
    }

    private <V> DataLoader<Long, V> register(String name, BatchFunction<Long, V> query) {
      DataLoader<Long, V> loader =
          DataLoaderFactory.newMappedDataLoader((Set<Long> keys) -> {
            try {
              return CompletableFuture.completedFuture(query.fetch(List.copyOf(keys)));
            } catch (Exception e) {
              return CompletableFuture.failedFuture(e);
            }
          });
      return registry.registerAndGet(name, loader);
    }
  }
}
