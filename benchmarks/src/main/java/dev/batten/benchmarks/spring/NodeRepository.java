package dev.batten.benchmarks.spring;

import org.springframework.data.repository.ListCrudRepository;

/** A Spring Data JPA repository with only the inherited methods. */
public interface NodeRepository extends ListCrudRepository<Node, Long> {}
