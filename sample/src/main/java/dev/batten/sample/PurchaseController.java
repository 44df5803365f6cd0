package dev.batten.sample;

import dev.batten.BatchScope;
import dev.batten.sample.ShipmentDao.Shipment;
import java.util.ArrayList;
import java.util.List;
import org.springframework.data.domain.Sort;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Serves the same list twice: built by a loop, and by {@code BatchScope.map}. */
@RestController
class PurchaseController {
  record PurchaseView(long id, List<Shipment> shipments, String customer, List<Integer> ratings) {}

  private final PurchaseRepository purchases;
  private final ShipmentDao shipments;
  private final CustomerRepository customers;
  private final RatingService ratings;

  PurchaseController(
      PurchaseRepository purchases,
      ShipmentDao shipments,
      CustomerRepository customers,
      RatingService ratings) {
    this.purchases = purchases;
    this.shipments = shipments;
    this.customers = customers;
    this.ratings = ratings;
  }

  @GetMapping("/loop/purchases")
  List<PurchaseView> listWithLoop() {
    List<PurchaseView> views = new ArrayList<>();
    for (Purchase purchase : purchases.findAll(Sort.by("id"))) {
      views.add(toView(purchase));
    }
    return views;
  }

  @GetMapping("/purchases")
  List<PurchaseView> listWithMap() {
    return BatchScope.map(purchases.findAll(Sort.by("id")), this::toView);
  }

  private PurchaseView toView(Purchase purchase) {
    return new PurchaseView(
        purchase.getId(),
        shipments.findByPurchase(purchase.getId()),
        customers.findById(purchase.getCustomerId()).orElseThrow().getName(),
        ratings.findRatings(purchase.getProductId()));
  }
}
