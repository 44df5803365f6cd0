package dev.batten.sample;

import java.util.List;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Service;

/** The service before the third adoption step: one query per product. */
@Service
@Profile("!batched")
class RatingService {
  private final ReviewRepository reviews;

  RatingService(ReviewRepository reviews) {
    this.reviews = reviews;
  }

  public List<Integer> findRatings(Long productId) {
    return reviews.findByProductIdOrderById(productId).stream().map(Review::getStars).toList();
  }
}
