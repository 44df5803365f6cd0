package dev.batten.spring.catalog;

import dev.batten.BatchScope;
import dev.batten.spring.catalog.Catalog.ProductRepository;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.scheduling.annotation.Async;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class ProductController {

  private final ProductService service;
  private final ProductRepository products;

  ProductController(ProductService service, ProductRepository products) {
    this.service = service;
    this.products = products;
  }

  @GetMapping("/batched")
  public List<String> getNames(@RequestParam List<Long> ids) {
    return BatchScope.map(ids, id -> service.findName(id).orElse("absent"));
  }

  @GetMapping("/repository")
  public List<String> getNamesFromRepository(@RequestParam List<Long> ids) {
    return BatchScope.map(ids, id -> products.findById(id).map(Product::getName).orElse("absent"));
  }

  @GetMapping("/read-only")
  public List<String> getNamesInTransaction(@RequestParam List<Long> ids) {
    return service.describeAll(ids);
  }

  @GetMapping("/transaction-per-item")
  public List<String> getNamesInSeparateTransactions(@RequestParam List<Long> ids) {
    return BatchScope.map(ids, service::describe);
  }

  @Async
  public CompletableFuture<List<String>> getNamesAsynchronously(List<Long> ids) {
    return CompletableFuture.completedFuture(getNames(ids));
  }
}
