package dev.batten.demo.data;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/** The demos' queries, in plain blocking JDBC. Nothing here depends on Batten. */
public final class OrderDao {
  /** The largest number of keys that a bulk query should be given. */
  public static final int MAX_KEY_COUNT = 20_000;

  private final DataSource dataSource;
  private final Schema schema;

  private interface RowMapper<T> {
    T mapRow(ResultSet row) throws SQLException;
  }

  OrderDao(DataSource dataSource, Schema schema) {
    this.dataSource = dataSource;
    this.schema = schema;
  }

  public List<Order> findOrders() throws SQLException {
    return select("orders", "order by id", List.of(), OrderDao::mapOrder);
  }

  // One key per statement.

  public Customer findCustomer(long id) throws SQLException {
    return selectById("customers", id, OrderDao::mapCustomer);
  }

  public Nation findNation(long id) throws SQLException {
    return selectById("nations", id, OrderDao::mapNation);
  }

  public List<Line> findOrderLines(long orderId) throws SQLException {
    return select(
        "lines", "where order_id = ? order by line_number", List.of(orderId), OrderDao::mapLine);
  }

  public Part findPart(long id) throws SQLException {
    return selectById("parts", id, OrderDao::mapPart);
  }

  public Supplier findSupplier(long id) throws SQLException {
    return selectById("suppliers", id, OrderDao::mapSupplier);
  }

  // Bulk queries, which only the loaders need.

  public List<Customer> findCustomers(List<Long> ids) throws SQLException {
    return selectByIds("customers", ids, OrderDao::mapCustomer);
  }

  public List<Nation> findNations(List<Long> ids) throws SQLException {
    return selectByIds("nations", ids, OrderDao::mapNation);
  }

  public List<Line> findLines(List<Long> orderIds) throws SQLException {
    return select(
        "lines",
        "where order_id = any(?) order by line_number",
        toArrayParameter(orderIds),
        OrderDao::mapLine);
  }

  public List<Part> findParts(List<Long> ids) throws SQLException {
    return selectByIds("parts", ids, OrderDao::mapPart);
  }

  public List<Supplier> findSuppliers(List<Long> ids) throws SQLException {
    return selectByIds("suppliers", ids, OrderDao::mapSupplier);
  }

  private <T> T selectById(String table, long id, RowMapper<T> mapper) throws SQLException {
    return select(table, "where id = ?", List.of(id), mapper).getFirst();
  }

  private <T> List<T> selectByIds(String table, List<Long> ids, RowMapper<T> mapper)
      throws SQLException {
    return select(table, "where id = any(?)", toArrayParameter(ids), mapper);
  }

  private static List<Object> toArrayParameter(List<Long> ids) {
    return List.of((Object) ids.toArray(Long[]::new));
  }

  private <T> List<T> select(String table, String clauses, List<?> parameters, RowMapper<T> mapper)
      throws SQLException {
    String sql = "select * from " + schema.qualifyTable(table) + " " + clauses;
    try (Connection connection = dataSource.getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      Schema.bindParameters(statement, parameters);
      try (ResultSet rows = statement.executeQuery()) {
        List<T> result = new ArrayList<>();
        while (rows.next()) {
          result.add(mapper.mapRow(rows));
        }
        return result;
      }
    }
  }

  private static Order mapOrder(ResultSet row) throws SQLException {
    return new Order(row.getLong("id"), row.getLong("customer_id"), row.getBigDecimal("total"));
  }

  private static Customer mapCustomer(ResultSet row) throws SQLException {
    return new Customer(row.getLong("id"), row.getString("name"), row.getLong("nation_id"));
  }

  private static Nation mapNation(ResultSet row) throws SQLException {
    return new Nation(row.getLong("id"), row.getString("name"));
  }

  private static Line mapLine(ResultSet row) throws SQLException {
    return new Line(
        row.getLong("order_id"),
        row.getInt("line_number"),
        row.getLong("part_id"),
        row.getLong("supplier_id"),
        row.getInt("quantity"));
  }

  private static Part mapPart(ResultSet row) throws SQLException {
    return new Part(row.getLong("id"), row.getString("name"));
  }

  private static Supplier mapSupplier(ResultSet row) throws SQLException {
    return new Supplier(row.getLong("id"), row.getString("name"));
  }
}
