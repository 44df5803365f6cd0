package dev.batten.spring.internal.context;

import dev.batten.spi.ContextBridge;
import org.springframework.core.task.TaskDecorator;

/**
 * Applies the application's {@link TaskDecorator} to tasks and unshared batch calls. It is ambient,
 * because a decorator's context cannot be compared.
 */
public record TaskDecoratorBridge(TaskDecorator decorator) implements ContextBridge {

  @Override
  public Role role() {
    return Role.AMBIENT;
  }

  @Override
  public Snapshot capture() {
    return CaptureMode.getCurrent() == CaptureMode.MINIMAL
        ? Runnable::run
        : DecoratorSnapshot.capture(decorator);
  }
}
