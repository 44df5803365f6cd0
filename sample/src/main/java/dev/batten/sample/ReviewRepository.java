package dev.batten.sample;

import java.util.List;
import org.springframework.data.jpa.repository.JpaRepository;

interface ReviewRepository extends JpaRepository<Review, Long> {
  List<Review> findByProductIdOrderById(long productId);

  List<Review> findByProductIdInOrderById(List<Long> productIds);
}
