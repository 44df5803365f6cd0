package dev.batten.jdbc.internal;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/** The handler of a proxy for one JDBC interface. It gives the proxy identity semantics. */
abstract class JdbcProxy<T> implements InvocationHandler {
  private static final Object[] NO_ARGUMENTS = {};

  private final T proxy;

  @SuppressWarnings("this-escape") // The proxy calls nothing until it is used.
  JdbcProxy(Class<T> type) {
    this.proxy =
        type.cast(
            Proxy.newProxyInstance(JdbcProxy.class.getClassLoader(), new Class<?>[] {type}, this));
  }

  final T getProxy() {
    return proxy;
  }

  /** Handles a method of the interface. */
  abstract @Nullable Object handle(Method method, @Nullable Object[] arguments) throws SQLException;

  @Override
  @SuppressWarnings("ReferenceEquality")
  public final @Nullable Object invoke(
      Object self, Method method, @Nullable Object @Nullable [] arguments) throws SQLException {
    @Nullable Object[] actual = arguments == null ? NO_ARGUMENTS : arguments;
    if (method.getDeclaringClass() == Object.class) {
      return switch (method.getName()) {
        case "equals" -> self == actual[0];
        case "hashCode" -> System.identityHashCode(self);
        default ->
            getClass().getSimpleName() + "@" + Integer.toHexString(System.identityHashCode(self));
      };
    }
    if (method.getDeclaringClass() == Wrapper.class
        && actual[0] instanceof Class<?> type
        && type.isInstance(self)) {
      return method.getName().equals("unwrap") ? self : true;
    }
    return handle(method, actual);
  }

  /** Calls the method on a driver's object, and throws what that throws. */
  static @Nullable Object delegate(Object target, Method method, @Nullable Object[] arguments)
      throws SQLException {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      switch (e.getCause()) {
        case SQLException cause -> throw cause;
        case RuntimeException cause -> throw cause;
        case Error cause -> throw cause;
        case null, default -> throw new SQLException(e);
      }
    } catch (IllegalAccessException e) {
      throw new LinkageError("JDBC's interfaces are public", e);
    }
  }
}
