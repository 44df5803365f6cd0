package dev.batten.spring.internal.context;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryInitializer;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;

/**
 * A bean that keeps JVM-wide state registered from its initialization to its destruction, except
 * while its application context is paused. Spring's test framework pauses a cached context while
 * tests use another one, so each test sees the state of its own context only.
 */
public abstract class JvmRegistration
    implements ApplicationContextAware,
        BeanFactoryInitializer<ListableBeanFactory>,
        InitializingBean,
        SmartLifecycle,
        DisposableBean {

  private volatile @Nullable ApplicationContext context;

  @GuardedBy("this")
  private @Nullable Runnable unregisterAction;

  JvmRegistration() {}

  /** Returns a registration whose supplier registers the state and returns its inverse. */
  public static JvmRegistration of(Supplier<Runnable> registrar) {
    return new JvmRegistration() {
      @Override
      Runnable register() {
        return registrar.get();
      }
    };
  }

  /** Registers the state, and returns an action that unregisters it. */
  abstract Runnable register();

  @Override
  public final void setApplicationContext(ApplicationContext context) {
    this.context = context;
  }

  @Override
  public final void afterPropertiesSet() {
    start();
  }

  /**
   * Does nothing. Implementing this makes Spring create the bean before the application's
   * singletons and destroy it after them, so their init and destroy methods see the state.
   */
  @Override
  public final void initialize(ListableBeanFactory beanFactory) {}

  @Override
  public final synchronized void start() {
    if (unregisterAction == null) {
      unregisterAction = register();
    }
  }

  /**
   * Does nothing when the context is closing, since other beans' destroy methods may still load.
   */
  @Override
  public final void stop() {
    if (!(context instanceof ConfigurableApplicationContext configurable
        && configurable.isClosed())) {
      destroy();
    }
  }

  @Override
  public final synchronized void destroy() {
    if (unregisterAction != null) {
      unregisterAction.run();
      unregisterAction = null;
    }
  }

  @Override
  public final synchronized boolean isRunning() {
    return unregisterAction != null;
  }

  /** Starts before, and stops after, the beans that accept work. */
  @Override
  public final int getPhase() {
    return Integer.MIN_VALUE;
  }
}
