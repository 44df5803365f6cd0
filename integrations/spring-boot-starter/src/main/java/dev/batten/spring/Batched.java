package dev.batten.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Batches the calls of a single-key bean method through a bulk method of the same bean.
 *
 * {@snippet :
 * @Batched(batchMethod = "findNames")
 * public Optional<String> findName(long id) { ... }
 *
 * public Map<Long, String> findNames(List<Long> ids) { ... }
 * }
 *
 * <p>The first parameter is the key. The bulk method takes a {@code List}, {@code Set}, {@code
 * Collection} or {@code Iterable} of keys, followed by the same further parameters, and returns a
 * {@code Map}. Calls are batched together only if their further arguments are equal. A pair of
 * methods that does not match fails at start-up.
 *
 * <p>Inside a {@link dev.batten.BatchScope}, method security, validation, caching and other advice
 * apply to each call, and transaction advice applies to the bulk call only. Results are not cached.
 * Outside a scope, or with a null key, the method runs as written.
 *
 * <p>For a key that the map lacks, the call returns an empty {@code Optional}, null if the return
 * type is annotated as nullable, or an empty collection. With any other return type the method runs
 * as written, so it throws or returns what it would without this annotation.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Batched {

  /**
   * Names the bulk method.
   *
   * @return the name of a method of the same bean
   */
  String batchMethod();
}
