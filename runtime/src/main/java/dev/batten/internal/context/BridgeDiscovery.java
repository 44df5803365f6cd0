package dev.batten.internal.context;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.spi.ContextBridge;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds bridges through the runtime's class loader and the thread's context class loader. */
public final class BridgeDiscovery {
  private static final @Nullable ClassLoader OWN_LOADER = BridgeDiscovery.class.getClassLoader();

  /** The bridges that are visible from the runtime's own class loader. */
  public static final ContextBridges OWN_BRIDGES = loadOwnBridges();

  /** Holds no class loader strongly, so that a redeployed application can be collected. */
  private record Result(WeakReference<ClassLoader> loader, WeakReference<ContextBridges> bridges) {}

  @GuardedBy("BridgeDiscovery.class")
  private static final Map<ClassLoader, Result> RESULTS = new WeakHashMap<>();

  /** Keeps each result reachable for as long as the class of one of its own bridges is. */
  private static final ClassValue<Queue<ContextBridges>> RETAINED =
      new ClassValue<>() {
        @Override
        protected Queue<ContextBridges> computeValue(Class<?> type) {
          return new ConcurrentLinkedQueue<>();
        }
      };

  private static volatile @Nullable Result lastResult;

  private BridgeDiscovery() {}

  private static ContextBridges loadOwnBridges() {
    var bridges =
        new ContextBridges(List.of(), List.of(), SpringTransactionGuard.createIfSpringIsPresent());
    for (ContextBridge bridge : ServiceLoader.load(ContextBridge.class, OWN_LOADER)) {
      bridges = bridges.with(bridge);
    }
    return bridges;
  }

  /** Returns {@link #OWN_BRIDGES} and any others that the current context class loader provides. */
  public static ContextBridges discover() {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    if (loader == OWN_LOADER || loader == null) {
      return OWN_BRIDGES;
    }
    Result last = lastResult;
    ContextBridges bridges =
        last != null && last.loader.refersTo(loader) ? last.bridges.get() : null;
    return bridges != null ? bridges : getOrLoad(loader);
  }

  private static synchronized ContextBridges getOrLoad(ClassLoader loader) {
    Result result = RESULTS.get(loader);
    ContextBridges bridges = result == null ? null : result.bridges.get();
    if (bridges == null) {
      bridges = load(loader);
      result = new Result(new WeakReference<>(loader), new WeakReference<>(bridges));
      RESULTS.put(loader, result);
    }
    lastResult = result;
    return bridges;
  }

  private static ContextBridges load(ClassLoader loader) {
    if (!seesThisRuntime(loader)) {
      return OWN_BRIDGES;
    }
    Set<Class<?>> ownTypes = OWN_BRIDGES.stream().map(Object::getClass).collect(Collectors.toSet());
    ContextBridges bridges = OWN_BRIDGES;
    Class<?> lastType = null;
    for (var provider : ServiceLoader.load(ContextBridge.class, loader).stream().toList()) {
      if (!ownTypes.contains(provider.type())) {
        bridges = bridges.with(provider.get());
        lastType = provider.type();
      }
    }
    if (lastType != null) {
      RETAINED.get(lastType).add(bridges);
    }
    return bridges;
  }

  /** The providers of a loader that has another copy of the runtime implement another interface. */
  private static boolean seesThisRuntime(ClassLoader loader) {
    try {
      return Class.forName(ContextBridge.class.getName(), false, loader) == ContextBridge.class;
    } catch (ClassNotFoundException _) {
      return false;
    }
  }
}
