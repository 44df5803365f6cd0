package dev.batten.spring.shop;

import dev.batten.Loader;
import dev.batten.MissingKeyException;
import dev.batten.spring.BatchScoped;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import java.security.Principal;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.graphql.data.method.annotation.Argument;
import org.springframework.graphql.data.method.annotation.BatchMapping;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.data.method.annotation.MutationMapping;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.stereotype.Controller;

@Controller
class OrderController {

  record Order(int id, int customerId) {}

  record Greeting(String text) {}

  private final Loader<Integer, Customer> customers;
  private final Loader<Integer, String> greetings;
  private final Loader<String, String> shouts;
  private final CustomerRepository repository;
  private final RequestBarrier barrier;

  OrderController(
      Loader<Integer, Customer> customers,
      Loader<Integer, String> greetings,
      Loader<String, String> shouts,
      CustomerRepository repository,
      RequestBarrier barrier) {
    this.customers = customers;
    this.greetings = greetings;
    this.shouts = shouts;
    this.repository = repository;
    this.barrier = barrier;
  }

  @QueryMapping
  List<Order> orders(@Argument int count) throws InterruptedException {
    barrier.await();
    return IntStream.rangeClosed(1, count).mapToObj(id -> new Order(id, id)).toList();
  }

  @MutationMapping
  Order rename(@Argument int id, @Argument String name) {
    repository.save(new Customer(id, name));
    return new Order(id, id);
  }

  @BatchScoped
  @SchemaMapping
  Customer customer(Order order) {
    return customers.load(order.customerId());
  }

  @SchemaMapping
  Greeting greeting(Order order) {
    return new Greeting(greetings.load(order.id()));
  }

  @SchemaMapping
  String shout(Greeting greeting, Principal user) {
    return user.getName() + " got " + shouts.load(greeting.text());
  }

  @BatchMapping
  List<String> label(List<Order> orders) {
    return orders.stream().map(order -> order.id() + " of " + orders.size()).toList();
  }

  @GraphQlExceptionHandler
  GraphQLError missing(MissingKeyException e, GraphqlErrorBuilder<?> error) {
    return error.message("No customer " + e.key()).build();
  }
}
