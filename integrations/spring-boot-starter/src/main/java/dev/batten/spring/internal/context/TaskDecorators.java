package dev.batten.spring.internal.context;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;

/** Finds the {@link TaskDecorator} with which an application propagates its context. */
public final class TaskDecorators {

  /** Spring's executors have a setter for this field, but no getter. */
  private static final String DECORATOR_FIELD = "taskDecorator";

  private TaskDecorators() {}

  /**
   * Returns the decorator of Boot's application task executor, or else the {@code TaskDecorator}
   * beans combined as Boot combines them, or null if there is none.
   */
  public static @Nullable TaskDecorator findInApplication(BeanFactory beanFactory) {
    String executorName = TaskExecutionAutoConfiguration.APPLICATION_TASK_EXECUTOR_BEAN_NAME;
    TaskDecorator decorator =
        beanFactory.containsBean(executorName)
            ? findInExecutor(beanFactory.getBean(executorName))
            : null;
    if (decorator != null) {
      return decorator;
    }
    List<TaskDecorator> beans =
        beanFactory.getBeanProvider(TaskDecorator.class).orderedStream().toList();
    return beans.isEmpty() ? null : new CompositeTaskDecorator(beans);
  }

  /** Returns the decorator of one of Spring's executors, or null if it has none. */
  public static @Nullable TaskDecorator findInExecutor(Object executor) {
    Object target = AopProxyUtils.getSingletonTarget(executor);
    var fields = new DirectFieldAccessor(target == null ? executor : target);
    return fields.isReadableProperty(DECORATOR_FIELD)
            && fields.getPropertyValue(DECORATOR_FIELD) instanceof TaskDecorator decorator
        ? decorator
        : null;
  }
}
