package dev.batten.demo.report;

import dev.batten.demo.data.Customer;
import dev.batten.demo.data.Line;
import dev.batten.demo.data.Nation;
import dev.batten.demo.data.Order;
import dev.batten.demo.data.OrderDao;
import dev.batten.demo.report.Row.Item;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A query for every row that is needed: the N+1 problem. */
record NaiveReport(OrderDao dao) implements Report {

  @Override
  public List<Row> render(List<Order> orders) throws SQLException {
    List<Row> rows = new ArrayList<>();
    for (Order order : orders) {
      Customer customer = dao.findCustomer(order.customerId());
      Nation nation = dao.findNation(customer.nationId());
      List<Item> items = new ArrayList<>();
      for (Line line : dao.findOrderLines(order.id())) {
        items.add(new Item(line, dao.findPart(line.partId()), dao.findSupplier(line.supplierId())));
      }
      rows.add(new Row(order, customer, nation, items));
    }
    return rows;
  }
}
