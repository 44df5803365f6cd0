package dev.batten.sample;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.batten.spring.Batched;
import java.util.List;
import java.util.Map;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Service;

/**
 * The service after the third adoption step. A real application would add the annotation and the
 * bulk method to {@link RatingService}; a subclass lets the test run both versions.
 */
@Service
@Profile("batched")
class BatchedRatingService extends RatingService {
  private final ReviewRepository reviews;

  BatchedRatingService(ReviewRepository reviews) {
    super(reviews);
    this.reviews = reviews;
  }

  @Override
  @Batched(batchMethod = "findAllRatings")
  public List<Integer> findRatings(Long productId) {
    return super.findRatings(productId);
  }

  public Map<Long, List<Integer>> findAllRatings(List<Long> productIds) {
    return reviews.findByProductIdInOrderById(productIds).stream()
        .collect(groupingBy(Review::getProductId, mapping(Review::getStars, toList())));
  }
}
