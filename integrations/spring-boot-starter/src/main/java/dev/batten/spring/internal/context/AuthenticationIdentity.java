package dev.batten.spring.internal.context;

import dev.batten.spi.ContextBridge.Snapshot;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolderStrategy;

/**
 * An {@link Authentication} compared by reference, because {@code equals} in Spring's tokens and
 * users ignores fields that subclasses add, such as a tenant.
 */
public record AuthenticationIdentity(Authentication authentication) {

  /** The strategy beans of open application contexts, newest first. */
  private static final List<SecurityContextHolderStrategy> strategies =
      new CopyOnWriteArrayList<>();

  /** Uses this strategy instead of the static holder. Returns an action that unregisters it. */
  public static Runnable registerStrategy(SecurityContextHolderStrategy strategy) {
    strategies.addFirst(strategy);
    return () -> strategies.remove(strategy);
  }

  static @Nullable AuthenticationIdentity getCurrent() {
    Authentication authentication = getStrategy().getContext().getAuthentication();
    return authentication == null ? null : new AuthenticationIdentity(authentication);
  }

  static Snapshot capture() {
    SecurityContextHolderStrategy holder = getStrategy();
    Authentication authentication = holder.getContext().getAuthentication();
    return action -> {
      SecurityContext previous = holder.getContext();
      // A separate context, so that setAuthentication in one task does not affect another.
      SecurityContext context = holder.createEmptyContext();
      context.setAuthentication(authentication);
      holder.setContext(context);
      try {
        action.run();
      } finally {
        holder.setContext(previous);
      }
    };
  }

  private static SecurityContextHolderStrategy getStrategy() {
    var beans = strategies.iterator();
    return beans.hasNext() ? beans.next() : SecurityContextHolder.getContextHolderStrategy();
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public boolean equals(@Nullable Object other) {
    return other instanceof AuthenticationIdentity identity
        && identity.authentication == authentication;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(authentication);
  }

  /** Omits the principal, which must not appear in messages. */
  @Override
  public String toString() {
    return "an authenticated caller";
  }
}
