package dev.batten.demo.graphql;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.demo.data.Customer;
import dev.batten.demo.data.Line;
import dev.batten.demo.data.Loaders;
import dev.batten.demo.data.Order;
import dev.batten.demo.data.OrderDao;
import dev.batten.graphql.BatchingInstrumentation;
import dev.batten.graphql.LoaderFetcher;
import graphql.GraphQL;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import graphql.schema.idl.RuntimeWiring;
import graphql.schema.idl.SchemaGenerator;
import graphql.schema.idl.SchemaParser;
import java.time.Duration;
import java.util.function.Function;

/** One schema, wired three ways. */
record OrderApi(OrderDao dao, Loaders loaders) {
  private static final String SCHEMA =
      """
      type Query { orders: [Order!]! }
      type Order { id: ID!  customer: Customer!  lines: [Line!]! }
      type Customer { name: String!  nation: Nation! }
      type Line { quantity: Int!  part: Part!  supplier: Supplier! }
      type Nation { name: String! }
      type Part { name: String! }
      type Supplier { name: String! }
      """;

  /** A cold engine needs longer than the default window to traverse thousands of fields. */
  private static final BatchScope.Options OPTIONS =
      BatchScope.options().window(Duration.ofSeconds(10));

  private static final KeyFunction CUSTOMER = createKeyFunction(Order::customerId);
  private static final KeyFunction NATION = createKeyFunction(Customer::nationId);
  private static final KeyFunction LINES = createKeyFunction(Order::id);
  private static final KeyFunction PART = createKeyFunction(Line::partId);
  private static final KeyFunction SUPPLIER = createKeyFunction(Line::supplierId);

  /** Finds a field's key in the object that has the field. */
  private interface KeyFunction extends Function<DataFetchingEnvironment, Long> {}

  private interface FetcherFactory {
    DataFetcher<?> createFetcher(Loader<Long, ?> loader, KeyFunction key);
  }

  /** Each field sends its own query: the N+1 problem. */
  GraphQL buildNaive() {
    return buildWiring(
            env -> dao.findCustomer(CUSTOMER.apply(env)),
            env -> dao.findNation(NATION.apply(env)),
            env -> dao.findOrderLines(LINES.apply(env)),
            env -> dao.findPart(PART.apply(env)),
            env -> dao.findSupplier(SUPPLIER.apply(env)))
        .build();
  }

  /** Each field blocks on a loader, in a thread of its own. */
  GraphQL buildBlocking() {
    return buildBatched((loader, key) -> env -> loader.load(key.apply(env)));
  }

  /** Each field names its loader and key, and needs no thread. */
  GraphQL buildWithLoaderFetchers() {
    return buildBatched(LoaderFetcher::of);
  }

  private GraphQL buildBatched(FetcherFactory factory) {
    return buildWiring(
            factory.createFetcher(loaders.customers(), CUSTOMER),
            factory.createFetcher(loaders.nations(), NATION),
            factory.createFetcher(loaders.lines(), LINES),
            factory.createFetcher(loaders.parts(), PART),
            factory.createFetcher(loaders.suppliers(), SUPPLIER))
        .instrumentation(BatchingInstrumentation.builder().options(OPTIONS).trace(true).build())
        .build();
  }

  private GraphQL.Builder buildWiring(
      DataFetcher<?> customer,
      DataFetcher<?> nation,
      DataFetcher<?> lines,
      DataFetcher<?> part,
      DataFetcher<?> supplier) {
    RuntimeWiring wiring =
        RuntimeWiring.newRuntimeWiring()
            .type("Query", type -> type.dataFetcher("orders", _ -> dao.findOrders()))
            .type(
                "Order", type -> type.dataFetcher("customer", customer).dataFetcher("lines", lines))
            .type("Customer", type -> type.dataFetcher("nation", nation))
            .type("Line", type -> type.dataFetcher("part", part).dataFetcher("supplier", supplier))
            .build();
    return GraphQL.newGraphQL(
        new SchemaGenerator().makeExecutableSchema(new SchemaParser().parse(SCHEMA), wiring));
  }

  private static <S> KeyFunction createKeyFunction(Function<S, Long> keyOf) {
    return env -> keyOf.apply(requireNonNull(env.<S>getSource()));
  }
}
