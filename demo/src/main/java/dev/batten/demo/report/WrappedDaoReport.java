package dev.batten.demo.report;

import dev.batten.BatchScope;
import dev.batten.demo.data.Customer;
import dev.batten.demo.data.Database;
import dev.batten.demo.data.Line;
import dev.batten.demo.data.Nation;
import dev.batten.demo.data.Order;
import dev.batten.demo.data.OrderDao;
import dev.batten.demo.report.Row.Item;
import dev.batten.jdbc.BatchingDataSource;
import java.sql.SQLException;
import java.util.List;

/** The naive code with {@code BatchScope.map} for each loop. It has no loader and no bulk query. */
record WrappedDaoReport(OrderDao dao) implements Report {

  static WrappedDaoReport create(Database db) {
    return new WrappedDaoReport(db.createDao(BatchingDataSource.wrap(db.getDataSource())));
  }

  @Override
  public List<Row> render(List<Order> orders) throws SQLException {
    return BatchScope.map(orders, this::loadRow);
  }

  private Row loadRow(Order order) throws SQLException {
    Customer customer = dao.findCustomer(order.customerId());
    Nation nation = dao.findNation(customer.nationId());
    List<Line> lines = dao.findOrderLines(order.id());
    return new Row(order, customer, nation, BatchScope.map(lines, this::loadItem));
  }

  private Item loadItem(Line line) throws SQLException {
    return new Item(line, dao.findPart(line.partId()), dao.findSupplier(line.supplierId()));
  }
}
