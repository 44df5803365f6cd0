package dev.batten.jdbc.internal;

import java.lang.reflect.Method;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Wrapper;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Metadata whose constant answers are shared between connections, so that a library which asks for
 * them before each query does not force a connection to be borrowed.
 */
final class CachedMetaData<T> extends JdbcProxy<T> {
  /** Calls a method on the driver's metadata. */
  interface Source {
    /** {@code constant} is false if the result needs the caller's own connection. */
    @Nullable Object call(Method method, @Nullable Object[] arguments, boolean constant)
        throws SQLException;
  }

  private final Map<Object, Object> answers;
  private final Source source;

  CachedMetaData(Class<T> type, Map<Object, Object> answers, Source source) {
    super(type);
    this.answers = answers;
    this.source = source;
  }

  @Override
  @Nullable Object handle(Method method, @Nullable Object[] arguments) throws SQLException {
    Class<?> resultType = method.getReturnType();
    if (!(resultType.isPrimitive() || resultType == String.class)
        || method.getDeclaringClass() == Wrapper.class) {
      return source.call(method, arguments, false);
    }
    Object key = List.of(method, Arrays.asList(arguments));
    Object answer = answers.get(key);
    if (answer == null) {
      try {
        answer = source.call(method, arguments, true);
      } catch (SQLFeatureNotSupportedException e) {
        answer = e;
      }
      if (answer != null) {
        answers.put(key, answer);
      }
    }
    if (answer instanceof SQLFeatureNotSupportedException e) {
      throw new SQLFeatureNotSupportedException(e.getMessage(), e.getSQLState(), e.getErrorCode());
    }
    return answer;
  }
}
