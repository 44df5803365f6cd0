package dev.batten;

import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** Thrown when the backend has no value for a key. The message, which may be logged, omits it. */
public final class MissingKeyException extends NoSuchElementException {
  private static final long serialVersionUID = 1;

  private final transient @Nullable Object key;

  /**
   * Creates an exception.
   *
   * @param loaderDescription the loader that has no value
   * @param key the absent key
   */
  public MissingKeyException(String loaderDescription, Object key) {
    super(
        loaderDescription
            + " has no value for a key. Use find or findAll where a key may be absent.");
    this.key = key;
  }

  /** {@return the absent key, or null if this exception was deserialized} */
  public @Nullable Object key() {
    return key;
  }
}
