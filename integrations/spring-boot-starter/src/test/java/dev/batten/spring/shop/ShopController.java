package dev.batten.spring.shop;

import dev.batten.BatchScope;
import dev.batten.Loader;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ShopController {

  private final Loader<Integer, String> greetings;
  private final Loader<Integer, Customer> customers;
  private final Billing billing;
  private final RequestBarrier barrier;

  ShopController(
      Loader<Integer, String> greetings,
      Loader<Integer, Customer> customers,
      Billing billing,
      RequestBarrier barrier) {
    this.greetings = greetings;
    this.customers = customers;
    this.billing = billing;
    this.barrier = barrier;
  }

  @GetMapping("/greetings")
  List<String> greet(@RequestParam List<Integer> ids) throws InterruptedException {
    return BatchScope.call(() -> {
      // Both users' scopes hold the same keys, queued, at the same moment.
      ids.forEach(id -> {
        var _ = greetings.defer(id);
      });
      barrier.await();
      return BatchScope.map(ids, id -> Shop.describeContext() + " got " + greetings.load(id));
    });
  }

  /** Has no transaction of its own: the lazy lists need open-in-view's entity manager. */
  @PostMapping("/bills")
  List<Integer> billAndCount(@RequestParam List<Integer> ids) {
    customers.load(ids.getFirst());
    return BatchScope.map(
        ids,
        id -> {
          Customer customer = customers.load(id);
          billing.bill(List.of(id));
          return customer.getInvoices().size();
        });
  }
}
