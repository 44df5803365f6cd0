package dev.batten.benchmarks.spring;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

/** A row of the benchmark table, as a JPA entity. */
@Entity
@Table(name = "bench_node")
public class Node {
  @Id private long id;

  @Column(name = "next_id")
  private long nextId;

  protected Node() {}

  public long getId() {
    return id;
  }

  public long getNextId() {
    return nextId;
  }
}
