package dev.batten.spring.internal.graphql;

import dev.batten.spring.internal.context.TaskDecorators;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.graphql.data.method.annotation.support.AnnotatedControllerDetectionSupport;
import org.springframework.scheduling.SchedulingTaskExecutor;

/**
 * Wraps the executor to which Spring for GraphQL submits controller methods. Spring submits the
 * same methods as it does without the wrapper.
 */
public final class ControllerExecutor implements SchedulingTaskExecutor {

  private final Executor original;
  private final @Nullable TaskDecorator decorator;

  private ControllerExecutor(Executor original) {
    this.original = original;
    this.decorator = TaskDecorators.findInExecutor(original);
  }

  /** Returns a post-processor that wraps the executor of each controller configurer. */
  public static BeanPostProcessor newPostProcessor() {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String beanName) {
        if (bean instanceof AnnotatedControllerDetectionSupport<?> configurer
            && configurer.getExecutor() != null) {
          configurer.setExecutor(new ControllerExecutor(configurer.getExecutor()));
        }
        return bean;
      }
    };
  }

  /**
   * Returns whether a task is equivalent to a thread of the original executor. Any other executor
   * may limit concurrency or propagate context in a way that a task would not.
   */
  boolean isReplaceable() {
    return original.getClass() == SimpleAsyncTaskExecutor.class
        && !((SimpleAsyncTaskExecutor) original).isThrottleActive();
  }

  @Override
  public boolean prefersShortLivedTasks() {
    return original instanceof SchedulingTaskExecutor pool && pool.prefersShortLivedTasks();
  }

  @Override
  public void execute(Runnable method) {
    FieldInvocation invocation = FieldInvocation.findCurrent();
    Executor taskExecutor = invocation == null ? null : invocation.taskExecutor();
    if (FieldInvocation.isInTask()) {
      method.run();
    } else if (taskExecutor != null && isReplaceable()) {
      taskExecutor.execute(decorator == null ? method : decorator.decorate(method));
    } else {
      original.execute(method);
    }
  }
}
