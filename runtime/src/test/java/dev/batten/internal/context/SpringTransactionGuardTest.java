package dev.batten.internal.context;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.spi.ContextBridge;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.RecordingBatchFunction;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The runtime in a Spring transaction, without the starter. */
class SpringTransactionGuardTest {
  /** Runs in a class loader that has the runtime and Spring, and no bridge. */
  public static final class Application implements Runnable {
    @Override
    public void run() {
      var loader = Loader.of(new RecordingBatchFunction());
      assertThat(BatchScope.map(range(2), loader::load)).isEqualTo(expectedValues(2));
      TransactionSynchronizationManager.setActualTransactionActive(true);
      assertThat(
              List.<ThrowingCallable>of(
                  () -> BatchScope.map(range(2), loader::load),
                  () -> BatchScope.run(() -> BatchScope.fork(() -> 1))))
          .allSatisfy(start ->
              assertThatThrownBy(start)
                  .isInstanceOf(IllegalStateException.class)
                  .hasMessageContaining("batten-spring-boot-starter"));
      assertThat(BatchScope.call(() -> loader.load(1))).isEqualTo("v1");
    }
  }

  @Test
  void map_transactionWithoutBridge_throwsAndNamesStarter() throws Exception {
    var urls = new ArrayList<URL>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (var isolated =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
          @Override
          public Enumeration<URL> findResources(String name) throws IOException {
            return name.endsWith(ContextBridge.class.getName())
                ? Collections.emptyEnumeration()
                : super.findResources(name);
          }
        }) {
      var application =
          (Runnable) isolated.loadClass(Application.class.getName()).getConstructor().newInstance();
      AsyncTask.start(
              () -> {
                Thread.currentThread().setContextClassLoader(isolated);
                application.run();
                return true;
              })
          .get();
    }
  }
}
