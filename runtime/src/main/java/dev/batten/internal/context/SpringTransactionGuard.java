package dev.batten.internal.context;

import static java.util.Objects.requireNonNull;

import dev.batten.spi.ContextBridge;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Detects a Spring transaction in an application that has no exclusive bridge. Other threads cannot
 * join it, so loads in it run directly, and starting tasks throws.
 */
final class SpringTransactionGuard implements ContextBridge {
  /** What {@link #current} returns in any transaction. */
  static final Object UNBRIDGED_TRANSACTION = new Object();

  /** Null if Spring's transaction classes are absent. */
  private static final @Nullable MethodHandle IS_TRANSACTION_ACTIVE = findMethod();

  private SpringTransactionGuard() {}

  static List<ContextBridge> createIfSpringIsPresent() {
    return IS_TRANSACTION_ACTIVE == null ? List.of() : List.of(new SpringTransactionGuard());
  }

  private static @Nullable MethodHandle findMethod() {
    try {
      return MethodHandles.publicLookup()
          .findStatic(
              Class.forName(
                  "org.springframework.transaction.support.TransactionSynchronizationManager"),
              "isActualTransactionActive",
              MethodType.methodType(boolean.class));
    } catch (ReflectiveOperationException _) {
      return null;
    }
  }

  static IllegalStateException newException() {
    return new IllegalStateException(
        "Tasks cannot be started in this Spring transaction: they would run outside it, and their"
            + " writes would survive its rollback. Add dev.batten:batten-spring-boot-starter, which"
            + " propagates the transaction, or declare an exclusive ContextBridge.");
  }

  @Override
  public Role role() {
    return Role.EXCLUSIVE;
  }

  @Override
  public @Nullable Object current() {
    try {
      return (boolean) requireNonNull(IS_TRANSACTION_ACTIVE).invokeExact()
          ? UNBRIDGED_TRANSACTION
          : null;
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable checked) {
      throw new IllegalStateException(checked);
    }
  }

  @Override
  public Snapshot capture() {
    throw newException();
  }
}
