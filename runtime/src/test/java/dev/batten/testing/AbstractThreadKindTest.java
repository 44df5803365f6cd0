package dev.batten.testing;

import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.batten.BatchScope;
import dev.batten.Loader;
import java.lang.reflect.Method;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs each test of a subclass twice: on a platform thread, and on a virtual one. */
@ParameterizedClass(name = "from a {0} thread")
@ValueSource(strings = {"platform", "virtual"})
public abstract class AbstractThreadKindTest {
  @Parameter private String caller;

  protected final RecordingBatchFunction backend = new RecordingBatchFunction();
  protected final Loader<Integer, String> loader = Loader.builder().name("users").build(backend);
  protected final RecordingBatchFunction blocking = RecordingBatchFunction.blocking();
  protected final Loader<Integer, String> slow = Loader.builder().name("slow").build(blocking);

  @RegisterExtension
  final InvocationInterceptor callerInterceptor =
      new InvocationInterceptor() {
        @Override
        public void interceptTestMethod(
            Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext in)
            throws Throwable {
          var running = AsyncTask.start(newCallerFactory(), () -> catchThrowable(test::proceed));
          try {
            Throwable thrown = running.get();
            if (thrown != null) {
              throw thrown;
            }
          } catch (InterruptedException timedOut) {
            timedOut.setStackTrace(running.thread().getStackTrace()); // Shows where the test hangs.
            running.thread().interrupt();
            throw timedOut;
          }
        }

        @Override
        public void interceptTestTemplateMethod(
            Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext in)
            throws Throwable {
          interceptTestMethod(test, method, in);
        }
      };

  /** Makes threads of this run's kind, outside any scope. */
  public final ThreadFactory newCallerFactory() {
    Thread.Builder kind =
        caller.equals("virtual") ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
    return kind.inheritInheritableThreadLocals(false).factory();
  }

  /** Starts another request: a scope of its own on a thread of its own. */
  public final <T> AsyncTask<T> startRequest(BatchScope.Task<T, Exception> body) {
    return AsyncTask.start(newCallerFactory(), () -> NO_WINDOW.call(body));
  }

  /** Asserts that the calls are still running and were not interrupted. */
  public final void assertDetached(int callCount) {
    assertThat(blocking.running).hasValue(callCount);
    assertThat(blocking.interrupted).hasValue(0);
  }

  /** Lets the calls that a test has left detached end. */
  @AfterEach
  final void releaseDetachedCalls() {
    blocking.release();
  }
}
