package dev.batten.sample;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Review {
  @Id private long id;
  private long productId;
  private int stars;

  long getProductId() {
    return productId;
  }

  int getStars() {
    return stars;
  }
}
