package dev.batten.sample;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Customer {
  @Id private long id;
  private String name;

  String getName() {
    return name;
  }
}
