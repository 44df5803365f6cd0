package dev.batten.spring.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;

@Entity
public class Invoice {
  @Id @GeneratedValue private Long id;

  @ManyToOne(fetch = FetchType.LAZY)
  private Customer customer;

  protected Invoice() {}

  public Invoice(Customer customer) {
    this.customer = customer;
  }

  public Long getId() {
    return id;
  }

  public Customer getCustomer() {
    return customer;
  }
}
