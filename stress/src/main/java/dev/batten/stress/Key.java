package dev.batten.stress;

import org.jspecify.annotations.Nullable;

/**
 * A key with the tenant and scope that loaded it. Equality ignores those two, so only the runtime
 * separates the equal keys of different scopes.
 */
record Key(int id, int tenant, ScopeInvariantChecker scope) {
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key key && key.id == id;
  }

  @Override
  public int hashCode() {
    return id;
  }
}
