package dev.batten.spring.internal.graphql;

/**
 * How one field of the schema is fetched.
 *
 * @param name the name of the field's method, for messages
 * @param asynchronous whether the framework would call the method on another thread without Batten
 */
record FieldInfo(Kind kind, String name, boolean asynchronous) {

  static final FieldInfo OTHER = new FieldInfo(Kind.OTHER, "", false);

  enum Kind {
    /** A blocking method that asked for batching. Its whole fetcher runs as a task. */
    TASK,
    /** A {@code LoaderFetcher}. */
    LOADER,
    /** Any other controller method. */
    METHOD,
    /** Any other fetcher. */
    OTHER
  }

  boolean requestsBatching() {
    return kind == Kind.TASK || kind == Kind.LOADER;
  }
}
