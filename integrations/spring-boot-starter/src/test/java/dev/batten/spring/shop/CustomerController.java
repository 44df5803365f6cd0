package dev.batten.spring.shop;

import dev.batten.Loader;
import java.util.List;
import org.springframework.graphql.data.method.annotation.Argument;
import org.springframework.graphql.data.method.annotation.MutationMapping;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.stereotype.Controller;

/** Relies on open-in-view, as an application written before it had Batten may. */
@Controller
record CustomerController(
    CustomerRepository repository, Billing billing, Loader<Integer, Customer> loader) {

  @QueryMapping
  List<Customer> customers(@Argument List<Integer> ids) {
    return repository.findAllById(ids);
  }

  @SchemaMapping
  int invoiceCount(Customer customer) {
    return customer.getInvoices().size();
  }

  @SchemaMapping
  Customer payer(Invoice invoice) {
    return loader.load(invoice.getCustomer().getId());
  }

  @MutationMapping
  Customer close(@Argument int id) {
    Customer customer = repository.findById(id).orElseThrow();
    billing.close(customer);
    return customer;
  }
}
