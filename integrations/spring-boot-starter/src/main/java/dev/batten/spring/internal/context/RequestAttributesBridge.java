package dev.batten.spring.internal.context;

import dev.batten.spi.ContextBridge;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** Propagates {@link RequestContextHolder}, and with it the request and session scopes. */
public final class RequestAttributesBridge implements ContextBridge {

  private static final boolean WEB_PRESENT =
      ClassUtils.isPresent(
          "org.springframework.web.context.request.RequestContextHolder",
          RequestAttributesBridge.class.getClassLoader());

  /** Creates the bridge. */
  public RequestAttributesBridge() {}

  /** Returns whether the calling thread has request attributes. */
  public static boolean isRequestActive() {
    return WEB_PRESENT && RequestContextHolder.getRequestAttributes() != null;
  }

  @Override
  public Role role() {
    return Role.AMBIENT;
  }

  @Override
  public Snapshot capture() {
    if (CaptureMode.getCurrent() == CaptureMode.MINIMAL) {
      return Runnable::run;
    }
    RequestAttributes captured = RequestContextHolder.getRequestAttributes();
    return action -> {
      RequestAttributes previous = RequestContextHolder.getRequestAttributes();
      setIfDifferent(captured);
      try {
        action.run();
      } finally {
        setIfDifferent(previous);
      }
    };
  }

  /** Setting the current value again would stop it from being inheritable. */
  private static void setIfDifferent(@Nullable RequestAttributes attributes) {
    if (!Objects.equals(attributes, RequestContextHolder.getRequestAttributes())) {
      RequestContextHolder.setRequestAttributes(attributes);
    }
  }
}
