package dev.batten.internal.context;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.spi.ContextBridge;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TestBridge;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BridgeDiscoveryTest {
  private static final ThreadLocal<String> APPLICATION_VALUE = new ThreadLocal<>();

  /** Listed only in the service file that a test writes. */
  public static final class ApplicationBridge extends TestBridge<String> {
    public ApplicationBridge() {
      super(Role.AMBIENT, APPLICATION_VALUE);
    }
  }

  private static String readInTask(ClassLoader contextLoader) throws Exception {
    return AsyncTask.start(
            () -> {
              Thread.currentThread().setContextClassLoader(contextLoader);
              TestBridge.USER.set("ann");
              APPLICATION_VALUE.set("value");
              return BatchScope.call(() ->
                  BatchScope.fork(() -> TestBridge.USER.get() + " " + APPLICATION_VALUE.get())
                      .get());
            })
        .get();
  }

  @Test
  void discover_unrelatedContextClassLoader_usesRuntimesOwnBridges() throws Exception {
    assertThat(readInTask(ClassLoader.getPlatformClassLoader())).isEqualTo("ann null");
  }

  @Test
  void discover_contextClassLoaderReplaced_usesBridgesOfCurrentOne(@TempDir Path directory)
      throws Exception {
    Path services = Files.createDirectories(directory.resolve("META-INF/services"));
    Files.writeString(
        services.resolve(ContextBridge.class.getName()), ApplicationBridge.class.getName());
    ClassLoader parent = getClass().getClassLoader();
    try (var withBridge = new URLClassLoader(new URL[] {directory.toUri().toURL()}, parent);
        var withoutBridge = new URLClassLoader(new URL[0], parent)) {
      assertThat(readInTask(withBridge)).isEqualTo("ann value");
      assertThat(readInTask(withoutBridge)).isEqualTo("ann null");
    }
  }
}
