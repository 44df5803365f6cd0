package dev.batten.spring.catalog;

import static java.util.stream.Collectors.toMap;

import dev.batten.spring.BatchOptionsCustomizer;
import dev.batten.spring.Batched;
import jakarta.persistence.LockModeType;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Lock;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;

/** An application with method security, validation, caching and JPA, and no loader of its own. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableAsync
@EnableCaching
@EnableMethodSecurity
@EnableJpaRepositories(considerNestedRepositories = true)
@Import({ProductService.class, ProductController.class})
public class Catalog {

  public static final ThreadLocal<String> REGION = new ThreadLocal<>();

  public interface ProductRepository extends JpaRepository<Product, Long> {

    @Batched(batchMethod = "mapByName")
    Optional<Product> findByName(String name);

    List<Product> findByNameIn(Collection<String> names);

    default Map<String, Product> mapByName(Collection<String> names) {
      return findByNameIn(names).stream().collect(toMap(Product::getName, product -> product));
    }
  }

  public interface SecuredRepository extends CrudRepository<Product, Long> {
    @Override
    @PreAuthorize("#id != 3")
    Optional<Product> findById(Long id);
  }

  public interface LockingRepository extends CrudRepository<Product, Long> {
    @Override
    @Lock(LockModeType.OPTIMISTIC)
    Optional<Product> findById(Long id);
  }

  public interface FilteringRepository extends CrudRepository<Product, Long> {
    @Override
    @Query("select p from Product p where p.id = :id and p.id > 2")
    Optional<Product> findById(Long id);
  }

  @Bean
  CacheManager cacheManager() {
    return new CaffeineCacheManager();
  }

  @Bean
  BatchOptionsCustomizer propagateRegion() {
    return options -> options.propagate(REGION);
  }

  @Bean
  SmartInitializingSingleton insertProducts(ProductRepository repository) {
    return () ->
        repository.saveAll(
            LongStream.rangeClosed(1, 20).mapToObj(id -> new Product(id, "p" + id)).toList());
  }
}
