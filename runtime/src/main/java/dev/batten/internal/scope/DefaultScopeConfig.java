package dev.batten.internal.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.context.BridgeDiscovery;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The configuration that a new scope starts from. */
public final class DefaultScopeConfig {
  /** By installation token, oldest first. */
  @GuardedBy("DefaultScopeConfig.class")
  private static final Map<Object, ScopeConfig> INSTALLED = new LinkedHashMap<>();

  /** The newest value of {@link #INSTALLED}. */
  private static volatile @Nullable ScopeConfig current;

  private DefaultScopeConfig() {}

  /** Returns the configuration of {@code parent}'s scope, or the default if it is null. */
  public static ScopeConfig getInherited(@Nullable Participant parent) {
    if (parent != null) {
      return parent.getScope().getConfig();
    }
    ScopeConfig installed = current;
    return installed != null ? installed : getBuiltIn();
  }

  private static ScopeConfig getBuiltIn() {
    return ScopeConfig.DEFAULT.withBridges(BridgeDiscovery.discover());
  }

  /** Makes {@code options} the default, and returns an action that uninstalls them. */
  public static synchronized Runnable install(UnaryOperator<ScopeConfig> options) {
    var token = new Object();
    ScopeConfig config = options.apply(getBuiltIn());
    INSTALLED.put(token, config);
    current = config;
    return () -> uninstall(token);
  }

  private static synchronized void uninstall(Object token) {
    INSTALLED.remove(token);
    current = INSTALLED.values().stream().reduce((_, newer) -> newer).orElse(null);
  }
}
