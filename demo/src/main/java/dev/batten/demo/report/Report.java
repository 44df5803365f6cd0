package dev.batten.demo.report;

import dev.batten.demo.data.Order;
import java.util.List;

/** An implementation of the order report. */
interface Report {
  List<Row> render(List<Order> orders) throws Exception;
}
