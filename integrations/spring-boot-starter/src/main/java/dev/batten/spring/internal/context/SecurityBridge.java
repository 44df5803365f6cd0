package dev.batten.spring.internal.context;

import dev.batten.micrometer.ContextPropagation;
import dev.batten.spi.ContextBridge;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Propagates Spring Security's authentication as an identity, if Spring Security is present. */
public final class SecurityBridge implements ContextBridge {

  /** Also the key of Spring's accessors for it. */
  private static final String SECURITY_CONTEXT =
      "org.springframework.security.core.context.SecurityContext";

  private static final boolean PRESENT =
      ClassUtils.isPresent(SECURITY_CONTEXT, SecurityBridge.class.getClassLoader());

  /** Called by the service loader. */
  public SecurityBridge() {
    // Those accessors would give every task the same mutable context.
    ContextPropagation.ignore(SECURITY_CONTEXT);
  }

  @Override
  public Role role() {
    return Role.IDENTITY;
  }

  @Override
  public @Nullable Object current() {
    return PRESENT ? AuthenticationIdentity.getCurrent() : null;
  }

  @Override
  public Snapshot capture() {
    return PRESENT ? AuthenticationIdentity.capture() : Runnable::run;
  }
}
