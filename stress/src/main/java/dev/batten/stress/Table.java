package dev.batten.stress;

/** The backend's tables and their contents. Each has a loader with different options. */
enum Table {
  /** Default options. */
  PLAIN,
  /** No cache. */
  UNCACHED,
  /** A {@code perKey} function, in which one key is absent and another fails. */
  PARTIAL,
  /** Limits on size, weight and concurrent calls, and batches split by the id's parity. */
  LIMITED,
  /** Shared between the scopes of one tenant, with a limit on concurrent calls. Some calls fail. */
  SHARED,
  /** Shared between all tenants, by {@code ignoreIdentity}. Some calls fail. */
  GLOBAL,
  /** Some calls fail. */
  FLAKY,
  /** A timeout that some calls exceed. */
  SLOW,
  /** Its function loads from {@link #PLAIN}. */
  DERIVED,
  /** Its function loads each key's parent from its own loader. */
  TREE;

  /** Small, so that tasks and scopes often load equal keys. */
  static final int KEY_COUNT = 16;

  boolean isShared() {
    return this == SHARED || this == GLOBAL;
  }

  boolean isAbsent(int id) {
    return this == PARTIAL && id == 5;
  }

  boolean isFailing(int id) {
    return this == PARTIAL && id == 11;
  }

  /** Returns the tenant under which the batch function runs for a load by {@code tenant}. */
  int getVisibleTenant(int tenant) {
    return this == GLOBAL ? Identity.NO_TENANT : tenant;
  }

  /** Returns the value that a load by {@code tenant} must return. */
  int getValue(int id, int tenant) {
    int column = getColumn(id, getVisibleTenant(tenant));
    return switch (this) {
      case DERIVED -> column + PLAIN.getValue(id, tenant);
      case TREE -> column + (id == 0 ? 0 : getValue(id / 2, tenant));
      default -> column;
    };
  }

  /** Returns the part of a row's value that depends on no other row. */
  int getColumn(int id, int tenant) {
    return name().hashCode() + 7919 * tenant + 37 * id;
  }
}
