package dev.batten.spring.catalog;

import jakarta.persistence.Convert;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityListeners;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;

@Entity
@EntityListeners(EntityCallbacks.class)
@FilterDef(name = "evenIds", defaultCondition = "mod(id, 2) = 0")
@Filter(name = "evenIds")
public class Product {
  @Id private long id;
  @Version private Integer version;

  @Convert(converter = EntityCallbacks.NameConverter.class)
  private String name;

  protected Product() {}

  public Product(long id, String name) {
    this.id = id;
    this.name = name;
  }

  public long getId() {
    return id;
  }

  public String getName() {
    return name;
  }

  public void setName(String name) {
    this.name = name;
  }
}
