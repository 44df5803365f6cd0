package dev.batten.demo.data;

import static dev.batten.BatchFunction.groupedBy;
import static dev.batten.BatchFunction.keyedBy;

import dev.batten.Loader;
import java.util.List;

/** A loader for each table. They hold no data, so an application builds them once. */
public record Loaders(
    Loader<Long, Customer> customers,
    Loader<Long, Nation> nations,
    Loader<Long, List<Line>> lines,
    Loader<Long, Part> parts,
    Loader<Long, Supplier> suppliers) {

  public static Loaders create(OrderDao dao) {
    return new Loaders(
        newBuilder("customers").build(keyedBy(dao::findCustomers, Customer::id)),
        newBuilder("nations").build(keyedBy(dao::findNations, Nation::id)),
        newBuilder("lines").build(groupedBy(dao::findLines, Line::orderId)),
        newBuilder("parts").build(keyedBy(dao::findParts, Part::id)),
        newBuilder("suppliers").build(keyedBy(dao::findSuppliers, Supplier::id)));
  }

  private static Loader.Builder<Object, Object> newBuilder(String name) {
    // The keys are bound as one array parameter, so a batch can be larger than the default allows.
    return Loader.builder().name(name).maxBatchSize(OrderDao.MAX_KEY_COUNT);
  }
}
