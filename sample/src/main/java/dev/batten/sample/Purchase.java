package dev.batten.sample;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Purchase {
  @Id private long id;
  private long customerId;
  private long productId;

  long getId() {
    return id;
  }

  long getCustomerId() {
    return customerId;
  }

  long getProductId() {
    return productId;
  }
}
