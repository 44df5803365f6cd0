package dev.batten.spring.internal.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.ResolvableType;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.ReflectionUtils.MethodFilter;

/**
 * A {@code @Batched} method and its bulk method, with matching signatures.
 *
 * @param beanType the class against which generic types are resolved
 */
record MethodPair(Class<?> beanType, Method single, Method bulk) {

  /**
   * Finds the one overload of the named bulk method that matches the single-key method.
   *
   * @throws IllegalStateException if there is none, or more than one
   */
  static MethodPair resolve(Class<?> beanType, Method single, String bulkName) {
    if (single.getParameterCount() == 0 || single.getParameterTypes()[0].isArray()) {
      throw newMismatchException(single, "its first parameter must be the key, and not an array");
    }
    if (single.getReturnType() == void.class
        || BaseStream.class.isAssignableFrom(single.getReturnType())) {
      throw newMismatchException(single, "it must return a value that is not a stream");
    }
    Set<Method> overloads =
        MethodIntrospector.selectMethods(
            beanType, (MethodFilter) method -> method.getName().equals(bulkName));
    if (overloads.isEmpty()) {
      throw newMismatchException(single, "the bean has no method named '" + bulkName + "'");
    }
    List<MethodPair> matches = new ArrayList<>();
    List<String> mismatches = new ArrayList<>();
    for (Method overload : overloads) {
      var pair = new MethodPair(beanType, single, overload);
      String mismatch = pair.findMismatch();
      if (mismatch == null) {
        matches.add(pair);
      } else {
        mismatches.add(overload.toGenericString() + " " + mismatch);
      }
    }
    if (matches.size() != 1) {
      throw newMismatchException(
          single,
          matches.isEmpty()
              ? String.join("; ", mismatches)
              : "%d overloads of '%s' match; rename one".formatted(matches.size(), bulkName));
    }
    return matches.getFirst();
  }

  static IllegalStateException newMismatchException(Method single, String reason) {
    return new IllegalStateException(
        "@Batched method %s cannot be batched: %s"
            .formatted(ClassUtils.getQualifiedMethodName(single), reason));
  }

  /**
   * Returns whether both methods, which may be declared by supertypes, dispatch to the same code.
   */
  boolean haveSameImplementation(Method first, Method second) {
    return first.getName().equals(second.getName())
        && BridgeMethodResolver.getMostSpecificMethod(first, beanType)
            .equals(BridgeMethodResolver.getMostSpecificMethod(second, beanType));
  }

  /**
   * Returns the declaration through which the proxy exposes a method of the bean.
   *
   * @throws IllegalStateException if the proxy does not expose the method
   */
  Method findProxyMethod(Method method, Object proxy) {
    return method.getDeclaringClass().isInstance(proxy)
        ? method
        : Stream.of(proxy.getClass().getInterfaces())
            .flatMap(type -> Stream.of(type.getMethods()))
            .filter(candidate -> haveSameImplementation(candidate, method))
            .findFirst()
            .orElseThrow(() ->
                newMismatchException(
                    single,
                    "the bean has an interface proxy, so one of its interfaces must declare '%s'"
                        .formatted(method.getName())));
  }

  String getName() {
    return single.getDeclaringClass().getSimpleName() + "." + single.getName();
  }

  /**
   * Checks that the bulk method runs in the same kind of transaction as the single-key method,
   * whose own transaction advice is skipped when it is batched.
   */
  void validateTransactions(TransactionAttributeSource source) {
    TransactionAttribute expected = source.getTransactionAttribute(single, beanType);
    TransactionAttribute actual = source.getTransactionAttribute(bulk, beanType);
    if (expected != null && (actual == null || !describe(expected).equals(describe(actual)))) {
      throw newMismatchException(
          single,
          "it is transactional, so '%s' must be too, with the same manager, propagation and isolation"
              .formatted(bulk.getName()));
    }
  }

  private static List<@Nullable Object> describe(TransactionAttribute attribute) {
    return Arrays.<@Nullable Object>asList(
        attribute.getQualifier(),
        attribute.getPropagationBehavior(),
        attribute.getIsolationLevel());
  }

  /** Returns the requirement that the bulk method violates, or null if it matches. */
  private @Nullable String findMismatch() {
    if (!isOverridable(single) || !isOverridable(bulk)) {
      return "and the annotated method must not be private, static or final";
    }
    Class<?> keyType = ClassUtils.resolvePrimitiveIfNecessary(getParameter(single, 0).toClass());
    if (bulk.getParameterCount() != single.getParameterCount()) {
      return "must have %d parameter(s)".formatted(single.getParameterCount());
    }
    if (!acceptsKeys(keyType)) {
      return "must take a List, Set, Collection or Iterable of %s first"
          .formatted(keyType.getName());
    }
    for (int i = 1; i < single.getParameterCount(); i++) {
      if (!getParameter(bulk, i).isAssignableFromResolvedPart(getParameter(single, i))) {
        return "must take %s as parameter %d".formatted(getParameter(single, i), i + 1);
      }
    }
    ResolvableType map = ResolvableType.forMethodReturnType(bulk, beanType).asMap();
    ResolvableType valueType = getValueType();
    if (map.resolve() == null
        || !map.getGeneric(0).toClass().isAssignableFrom(keyType)
        || !valueType.isAssignableFromResolvedPart(map.getGeneric(1))) {
      return "must return a Map from %s to %s".formatted(keyType.getName(), valueType);
    }
    for (Class<?> exception : bulk.getExceptionTypes()) {
      if (isChecked(exception) && !ReflectionUtils.declaresException(single, exception)) {
        return "throws %s, which the annotated method must declare".formatted(exception.getName());
      }
    }
    return null;
  }

  private boolean acceptsKeys(Class<?> keyType) {
    ResolvableType keys = getParameter(bulk, 0);
    return (keys.toClass().isAssignableFrom(ArrayList.class)
            || keys.toClass().isAssignableFrom(LinkedHashSet.class))
        && keys.as(Iterable.class).getGeneric(0).toClass().isAssignableFrom(keyType);
  }

  private ResolvableType getValueType() {
    ResolvableType type = ResolvableType.forMethodReturnType(single, beanType);
    return type.toClass() == Optional.class ? type.getGeneric(0) : type;
  }

  private ResolvableType getParameter(Method method, int index) {
    return ResolvableType.forMethodParameter(method, index, beanType);
  }

  private static boolean isOverridable(Method method) {
    return (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) == 0;
  }

  private static boolean isChecked(Class<?> exception) {
    return !RuntimeException.class.isAssignableFrom(exception)
        && !Error.class.isAssignableFrom(exception);
  }
}
