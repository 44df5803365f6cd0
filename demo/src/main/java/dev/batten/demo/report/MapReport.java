package dev.batten.demo.report;

import dev.batten.BatchScope;
import dev.batten.demo.data.Customer;
import dev.batten.demo.data.Line;
import dev.batten.demo.data.Loaders;
import dev.batten.demo.data.Nation;
import dev.batten.demo.data.Order;
import dev.batten.demo.data.Part;
import dev.batten.demo.data.Supplier;
import dev.batten.demo.report.Row.Item;
import java.util.List;

/** The naive code with {@code BatchScope.map} for each loop, and a load for each query. */
record MapReport(Loaders loaders) implements Report {

  @Override
  public List<Row> render(List<Order> orders) {
    return BatchScope.map(orders, this::loadRow);
  }

  private Row loadRow(Order order) {
    Customer customer = loaders.customers().load(order.customerId());
    Nation nation = loaders.nations().load(customer.nationId());
    List<Line> lines = loaders.lines().load(order.id());
    return new Row(order, customer, nation, BatchScope.map(lines, this::loadItem));
  }

  private Item loadItem(Line line) {
    Part part = loaders.parts().load(line.partId());
    Supplier supplier = loaders.suppliers().load(line.supplierId());
    return new Item(line, part, supplier);
  }
}
