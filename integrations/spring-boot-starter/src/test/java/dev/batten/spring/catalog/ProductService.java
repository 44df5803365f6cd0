package dev.batten.spring.catalog;

import static java.util.stream.Collectors.toMap;

import dev.batten.BatchScope;
import dev.batten.spring.Batched;
import dev.batten.spring.catalog.Catalog.ProductRepository;
import jakarta.validation.constraints.Positive;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PostFilter;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.validation.annotation.Validated;

@Service
@Validated
@Transactional(readOnly = true)
public class ProductService {

  private final ProductRepository products;

  ProductService(ProductRepository products) {
    this.products = products;
  }

  @Batched(batchMethod = "findNames")
  public Optional<String> findName(long id) {
    return products.findById(id).map(Product::getName);
  }

  public Map<Long, String> findNames(List<Long> ids) {
    return products.findAllById(ids).stream().collect(toMap(Product::getId, Product::getName));
  }

  @Batched(batchMethod = "findNames")
  @PreAuthorize("#id != 3")
  @PostAuthorize("returnObject != 'p4'")
  public String getSecuredName(@Positive long id) {
    return findName(id).orElseThrow();
  }

  @Batched(batchMethod = "findNames")
  @Cacheable("names")
  public String getCachedName(long id) {
    return findName(id).orElseThrow();
  }

  @Batched(batchMethod = "findNames")
  @Cacheable(cacheNames = "synchronizedNames", sync = true)
  public String getSynchronizedName(long id) {
    return findName(id).orElseThrow();
  }

  @Batched(batchMethod = "findNames")
  public String getName(long id) {
    return findName(id)
        .orElseThrow(() ->
            new NoSuchElementException(
                "No product %d; transaction active: %s"
                    .formatted(id, TransactionSynchronizationManager.isActualTransactionActive())));
  }

  @Batched(batchMethod = "findAllTags")
  @PostFilter("filterObject != T(dev.batten.spring.catalog.ProductService).HIDDEN_TAG.get()")
  public List<String> findTags(long id) {
    return findAllTags(List.of(id)).get(id);
  }

  public static final ThreadLocal<String> HIDDEN_TAG = new ThreadLocal<>();

  public Map<Long, List<String>> findAllTags(List<Long> ids) {
    return ids.stream().collect(toMap(id -> id, _ -> new ArrayList<>(List.of("new", "sale"))));
  }

  /** Opens a transaction of its own for each call, unless the caller has one. */
  public String describe(long id) {
    return products.findById(id).orElseThrow().getName();
  }

  public List<String> describeAll(List<Long> ids) {
    return BatchScope.map(ids, this::describe);
  }
}
