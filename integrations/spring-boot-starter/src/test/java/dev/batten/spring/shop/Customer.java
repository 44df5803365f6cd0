package dev.batten.spring.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.List;

@Entity
public class Customer {
  @Id private int id;
  private String name;

  @OneToMany(mappedBy = "customer")
  private List<Invoice> invoices = new ArrayList<>();

  protected Customer() {}

  public Customer(int id, String name) {
    this.id = id;
    this.name = name;
  }

  public int getId() {
    return id;
  }

  public String getName() {
    return name;
  }

  public void setName(String name) {
    this.name = name;
  }

  public List<Invoice> getInvoices() {
    return invoices;
  }
}
