package dev.batten.jdbc.internal;

import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.JDBCType;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.Calendar;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A recorded call of one of {@link PreparedStatement}'s setters.
 *
 * @param arguments those after the parameter's index
 */
record Binding(Method setter, List<@Nullable Object> arguments) {

  /** Records the call, or returns null if an argument cannot be kept, as a stream cannot. */
  static @Nullable Binding record(Method setter, @Nullable Object[] arguments) {
    var copies = new @Nullable Object[arguments.length - 1];
    for (int i = 0; i < copies.length; i++) {
      Object argument = arguments[i + 1];
      copies[i] = argument == null ? null : copy(argument);
      if (argument != null && copies[i] == null) {
        return null;
      }
    }
    return new Binding(setter, Arrays.asList(copies));
  }

  @SuppressWarnings("JavaUtilDate") // JDBC's date types are its subclasses.
  private static @Nullable Object copy(Object argument) {
    return switch (argument) {
      case String _,
          Integer _,
          Long _,
          Short _,
          Byte _,
          Boolean _,
          Double _,
          Float _,
          Character _ ->
          argument;
      case BigDecimal _, BigInteger _, UUID _, Temporal _, JDBCType _ -> argument;
      case java.util.Date date -> date.clone();
      case Calendar calendar -> calendar.clone();
      case byte[] bytes -> bytes.clone();
      default -> null;
    };
  }

  /** Returns the bound value; for {@code setNull}, the type's code. */
  @Nullable Object value() {
    return arguments.getFirst();
  }

  void apply(PreparedStatement statement, int index) throws SQLException {
    var all = new @Nullable Object[arguments.size() + 1];
    all[0] = index;
    for (int i = 1; i < all.length; i++) {
      all[i] = arguments.get(i - 1);
    }
    JdbcProxy.delegate(statement, setter, all);
  }

  /** Binds consecutive parameters, from {@code firstIndex} on. */
  static void applyAll(List<Binding> bindings, PreparedStatement statement, int firstIndex)
      throws SQLException {
    for (int i = 0; i < bindings.size(); i++) {
      bindings.get(i).apply(statement, firstIndex + i);
    }
  }

  /** Leaves the value out, so that it cannot reach a log. */
  @Override
  public String toString() {
    return setter.getName();
  }
}
