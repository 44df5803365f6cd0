package dev.batten.demo.report;

import dev.batten.BatchScope;
import dev.batten.demo.data.Line;
import dev.batten.demo.data.Loaders;
import dev.batten.demo.data.Nation;
import dev.batten.demo.data.Order;
import dev.batten.demo.report.Row.Item;
import java.util.List;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.StructuredTaskScope.Subtask;

/** The JDK's own fork and join, with no configuration, inside one {@code BatchScope}. */
record StructuredReport(Loaders loaders) implements Report {

  @Override
  public List<Row> render(List<Order> orders) throws InterruptedException {
    return BatchScope.call(() -> {
      try (var scope = StructuredTaskScope.open()) {
        var rows = orders.stream().map(order -> scope.fork(() -> loadRow(order))).toList();
        scope.join();
        return rows.stream().map(Subtask::get).toList();
      }
    });
  }

  /** The customer and the lines do not depend on each other, so they load concurrently. */
  private Row loadRow(Order order) throws InterruptedException {
    try (var scope = StructuredTaskScope.open()) {
      var customer = scope.fork(() -> loaders.customers().load(order.customerId()));
      var items =
          loaders.lines().load(order.id()).stream()
              .map(line -> scope.fork(() -> loadItem(line)))
              .toList();
      scope.join();
      Nation nation = loaders.nations().load(customer.get().nationId());
      return new Row(order, customer.get(), nation, items.stream().map(Subtask::get).toList());
    }
  }

  private Item loadItem(Line line) {
    var supplier = loaders.suppliers().defer(line.supplierId());
    return new Item(line, loaders.parts().load(line.partId()), supplier.get());
  }
}
