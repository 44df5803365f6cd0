package dev.batten.graphql;

import static java.util.Objects.requireNonNull;

import dev.batten.Loader;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A field that only loads by key. Under {@link BatchingInstrumentation} no thread waits for it,
 * which makes it cheaper than a fetcher that calls the loader itself. Elsewhere it blocks.
 *
 * {@snippet :
 * type.dataFetcher("author", LoaderFetcher.of(users, env -> env.<Post>getSource().authorId()));
 * }
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class LoaderFetcher<K, V> implements DataFetcher<@Nullable Object> {
  private final Loader<K, V> loader;
  private final Function<DataFetchingEnvironment, ? extends @Nullable K> keyOf;

  private LoaderFetcher(
      Loader<K, V> loader, Function<DataFetchingEnvironment, ? extends @Nullable K> keyOf) {
    this.loader = requireNonNull(loader, "loader must not be null");
    this.keyOf = requireNonNull(keyOf, "keyOf must not be null");
  }

  /**
   * Returns a fetcher of the loader's value for a key. The field is null if the key is null or
   * absent. The value is passed to the engine unchanged, so it should not be a future.
   *
   * @param <K> the type of keys
   * @param <V> the type of values
   * @param loader the loader of the field's values
   * @param keyOf returns the key; it runs on the engine's thread, so it should not block
   * @return the fetcher
   * @throws NullPointerException if an argument is null
   */
  public static <K, V> LoaderFetcher<K, V> of(
      Loader<K, V> loader, Function<DataFetchingEnvironment, ? extends @Nullable K> keyOf) {
    return new LoaderFetcher<>(loader, keyOf);
  }

  /** Returns the value, or a future of it if the current thread is the engine's. */
  @Override
  public @Nullable Object get(DataFetchingEnvironment env) {
    if (FieldFetch.UNFORKED.isBound()) {
      return loadIn(FieldFetch.UNFORKED.get(), env);
    }
    K key = keyOf.apply(env);
    return key == null ? null : loader.find(key).orElse(null);
  }

  @Nullable Object loadIn(FieldFetch fetch, DataFetchingEnvironment env) {
    K key = keyOf.apply(env);
    return key == null ? null : fetch.load(loader, key);
  }
}
