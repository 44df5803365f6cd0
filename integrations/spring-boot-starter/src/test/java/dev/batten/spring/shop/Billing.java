package dev.batten.spring.shop;

import dev.batten.BatchScope;
import dev.batten.Loader;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;

@Service
public class Billing {

  record Billed(int customerId) {}

  private final Loader<Integer, Customer> customers;
  private final InvoiceRepository invoices;
  private final ApplicationEventPublisher events;
  private final List<Integer> notified = new CopyOnWriteArrayList<>();

  Billing(
      Loader<Integer, Customer> customers,
      InvoiceRepository invoices,
      ApplicationEventPublisher events) {
    this.customers = customers;
    this.invoices = invoices;
    this.events = events;
  }

  @Transactional
  public List<Invoice> bill(List<Integer> customerIds) {
    return BatchScope.map(
        customerIds,
        id -> {
          Invoice invoice = invoices.save(new Invoice(customers.load(id)));
          events.publishEvent(new Billed(id));
          return invoice;
        });
  }

  /** Saves nothing unless the customer is managed by the thread's entity manager. */
  @Transactional
  public void close(Customer customer) {
    customer.setName("closed");
  }

  @TransactionalEventListener
  void afterCommit(Billed event) {
    notified.add(event.customerId());
  }

  public List<Integer> getNotifiedIds() {
    return notified;
  }
}
