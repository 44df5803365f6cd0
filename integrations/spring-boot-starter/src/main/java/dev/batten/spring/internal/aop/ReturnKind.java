package dev.batten.spring.internal.aop;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.core.Nullness;

/** How a single-key method returns a value, and how it reports that its key is absent. */
enum ReturnKind {
  OPTIONAL,
  NULLABLE,
  LIST,
  SET,
  /** The return type cannot express absence. */
  REQUIRED;

  static ReturnKind of(Method method) {
    Class<?> type = method.getReturnType();
    if (type == Optional.class) {
      return OPTIONAL;
    }
    if (Nullness.forMethodReturnType(method) == Nullness.NULLABLE) {
      return NULLABLE;
    }
    if (type == List.class || type == Collection.class || type == Iterable.class) {
      return LIST;
    }
    return type == Set.class ? SET : REQUIRED;
  }

  /** Returns the result for a value of the bulk method, which is null if the key is absent. */
  @Nullable Object toResult(@Nullable Object value, Class<?> returnType) {
    if (this == OPTIONAL) {
      return Optional.ofNullable(value);
    }
    if (value == null) {
      return this == LIST ? new ArrayList<>() : this == SET ? new LinkedHashSet<>() : null;
    }
    return copyIfCollection(value, returnType);
  }

  /** Callers of one key must not share a collection: {@code @PostFilter} modifies it in place. */
  private static Object copyIfCollection(Object value, Class<?> returnType) {
    if (!(value instanceof List<?> || value instanceof Set<?>)
        || !Iterable.class.isAssignableFrom(returnType)) {
      return value;
    }
    Collection<?> elements = (Collection<?>) value;
    Collection<Object> copy = CollectionFactory.createApproximateCollection(value, elements.size());
    copy.addAll(elements);
    return returnType.isInstance(copy) ? copy : value;
  }
}
