package dev.batten.demo.report;

import dev.batten.demo.data.Customer;
import dev.batten.demo.data.Line;
import dev.batten.demo.data.Nation;
import dev.batten.demo.data.Order;
import dev.batten.demo.data.Part;
import dev.batten.demo.data.Supplier;
import java.util.List;

/** One order of the report, with all that it refers to. */
record Row(Order order, Customer customer, Nation nation, List<Item> items) {

  record Item(Line line, Part part, Supplier supplier) {}
}
