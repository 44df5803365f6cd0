package dev.batten.micrometer;

import dev.batten.spi.ContextBridge.Role;
import io.micrometer.context.ThreadLocalAccessor;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Defines how Batten treats each {@link ThreadLocalAccessor} in Micrometer's global context
 * registry.
 *
 * <p>With this module on the class path, every accessor's value reaches tasks and batch calls. An
 * accessor does not declare whether it holds a user or a tenant, so Batten assumes that it does:
 * loads made under unequal values never share a call or a cache entry. Only the current observation
 * and span are ambient from the start. Declare other exceptions at start-up; they apply to the JVM.
 */
public final class ContextPropagation {

  private enum PropagationMode {
    IDENTITY,
    AMBIENT,
    IGNORED
  }

  /** The key of Micrometer Tracing's span accessor. Its baggage accessor stays identity. */
  private static final String SPAN_KEY = "micrometer.tracing";

  private static final Map<Object, PropagationMode> MODES =
      new ConcurrentHashMap<>(
          Map.of(
              ObservationThreadLocalAccessor.KEY,
              PropagationMode.AMBIENT,
              SPAN_KEY,
              PropagationMode.AMBIENT,
              // The runtime propagates the MDC itself.
              Slf4jThreadLocalAccessor.KEY,
              PropagationMode.IGNORED));

  private ContextPropagation() {}

  /**
   * Lets loads share a call whatever this accessor holds. The function then sees the value of one
   * of its callers, so its result must not depend on it.
   *
   * @param accessorKey the accessor's {@link ThreadLocalAccessor#key() key}
   * @throws NullPointerException if {@code accessorKey} is null
   */
  public static void treatAsAmbient(Object accessorKey) {
    setMode(accessorKey, PropagationMode.AMBIENT);
  }

  /**
   * Stops propagating this accessor's value.
   *
   * @param accessorKey the accessor's {@link ThreadLocalAccessor#key() key}
   * @throws NullPointerException if {@code accessorKey} is null
   */
  public static void ignore(Object accessorKey) {
    setMode(accessorKey, PropagationMode.IGNORED);
  }

  private static void setMode(Object accessorKey, PropagationMode mode) {
    Objects.requireNonNull(accessorKey, "accessorKey must not be null");
    MODES.put(accessorKey, mode);
  }

  static boolean hasRole(Object accessorKey, Role role) {
    return switch (MODES.getOrDefault(accessorKey, PropagationMode.IDENTITY)) {
      case IDENTITY -> role == Role.IDENTITY;
      case AMBIENT -> role == Role.AMBIENT;
      case IGNORED -> false;
    };
  }
}
