package dev.batten.demo.data;

import io.trino.tpch.CustomerGenerator;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.NationGenerator;
import io.trino.tpch.OrderGenerator;
import io.trino.tpch.PartGenerator;
import io.trino.tpch.SupplierGenerator;
import io.trino.tpch.TextPool;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Creates the columns of TPC-H that the demos read, and fills them from its generator. */
final class TpchTables {
  /** 1,500 customers, 2,000 parts and 100 suppliers. */
  private static final double SCALE = 0.01;

  static final int MAX_ORDER_COUNT = (int) (OrderGenerator.SCALE_BASE * SCALE);

  /** The generator's own pool of comment text takes 300 MB, and no demo reads a comment. */
  private static final int TEXT_POOL_BYTES = 16 * 1024;

  private static final String ID_AND_NAME = "id bigint primary key, name varchar(55)";

  private TpchTables() {}

  /** Fills the schema with the first {@code orderCount} orders and every row they can refer to. */
  static void createTables(Schema schema, int orderCount) throws SQLException {
    var distributions = Distributions.getDefaultDistributions();
    var text = new TextPool(TEXT_POOL_BYTES, distributions);
    var orders =
        toStream(new OrderGenerator(SCALE, 1, 1, distributions, () -> text))
            .limit(orderCount)
            .toList();
    long lastOrderKey = orders.getLast().orderKey();

    createTable(
        schema,
        "nations",
        ID_AND_NAME,
        toStream(new NationGenerator(distributions, () -> text))
            .map(n -> List.of(n.nationKey(), n.name())));
    createTable(
        schema,
        "customers",
        ID_AND_NAME + ", nation_id bigint",
        toStream(new CustomerGenerator(SCALE, 1, 1, distributions, () -> text))
            .map(c -> List.of(c.customerKey(), c.name(), c.nationKey())));
    createTable(
        schema,
        "parts",
        ID_AND_NAME,
        toStream(new PartGenerator(SCALE, 1, 1, distributions, () -> text))
            .map(p -> List.of(p.partKey(), p.name())));
    createTable(
        schema,
        "suppliers",
        ID_AND_NAME,
        toStream(new SupplierGenerator(SCALE, 1, 1, distributions, () -> text))
            .map(s -> List.of(s.supplierKey(), s.name())));
    createTable(
        schema,
        "orders",
        "id bigint primary key, customer_id bigint, total numeric(12, 2)",
        orders.stream()
            .map(o ->
                List.of(
                    o.orderKey(), o.customerKey(), BigDecimal.valueOf(o.totalPriceInCents(), 2))));
    createTable(
        schema,
        "lines",
        """
        order_id bigint, line_number int, part_id bigint, supplier_id bigint, quantity int,
        primary key (order_id, line_number)\
        """,
        toStream(new LineItemGenerator(SCALE, 1, 1, distributions, () -> text))
            .takeWhile(l -> l.orderKey() <= lastOrderKey)
            .map(l ->
                List.of(l.orderKey(), l.lineNumber(), l.partKey(), l.supplierKey(), l.quantity())));
  }

  private static void createTable(
      Schema schema, String table, String columns, Stream<List<?>> rowStream) throws SQLException {
    schema.execute("create table %s (%s)".formatted(schema.qualifyTable(table), columns));
    List<List<?>> rows = rowStream.toList();
    String placeholders = String.join(", ", Collections.nCopies(rows.getFirst().size(), "?"));
    String sql = "insert into %s values (%s)".formatted(schema.qualifyTable(table), placeholders);
    try (Connection connection = schema.getPool().getConnection();
        PreparedStatement insert = connection.prepareStatement(sql)) {
      connection.setAutoCommit(false);
      for (List<?> row : rows) {
        Schema.bindParameters(insert, row);
        insert.addBatch();
      }
      insert.executeBatch();
      connection.commit();
    }
  }

  private static <T> Stream<T> toStream(Iterable<T> generator) {
    return StreamSupport.stream(generator.spliterator(), false);
  }
}
