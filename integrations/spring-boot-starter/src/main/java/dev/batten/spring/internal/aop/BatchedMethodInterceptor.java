package dev.batten.spring.internal.aop;

import dev.batten.BatchScope;
import dev.batten.LoadException;
import dev.batten.Loader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.util.ReflectionUtils;

/**
 * Replaces a call of a {@code @Batched} method by a load.
 *
 * <p>This is the innermost advice, so all other advice applies to each call in its usual order. The
 * exception is transaction advice, which would give each call a transaction of its own and prevent
 * batching: {@link #deferTransaction} skips it, and it runs only if the method runs as written.
 */
final class BatchedMethodInterceptor implements MethodInterceptor {

  private static final String DEFERRED_TRANSACTION = BatchedMethodInterceptor.class.getName();

  /** The arguments of one call. Only calls with equal further arguments share a batch. */
  private record Call(Object key, List<@Nullable Object> furtherArguments) {}

  private final MethodPair pair;
  private final ReturnKind returnKind;
  private final Object proxy;
  private final Method proxyBulkMethod;
  private final Loader<Call, Object> loader;

  /** The bulk method is called on the given proxy, so that its own advice applies. */
  BatchedMethodInterceptor(MethodPair pair, Object proxy) {
    this.pair = pair;
    this.returnKind = ReturnKind.of(pair.single());
    this.proxy = proxy;
    this.proxyBulkMethod = pair.findProxyMethod(pair.bulk(), proxy);
    ReflectionUtils.makeAccessible(proxyBulkMethod);
    Loader.Builder<Object, Object> builder = Loader.builder().name(pair.getName()).cache(false);
    this.loader =
        pair.single().getParameterCount() == 1
            ? builder.build(this::callBulkMethod)
            : builder.splitBy(Call::furtherArguments).build(this::callBulkMethod);
  }

  /** Returns whether the method, as a proxy reports it, is the annotated one. */
  boolean matches(Method method) {
    return pair.haveSameImplementation(method, pair.single());
  }

  /** Returns advice that skips the given transaction advice for calls that will be batched. */
  static MethodInterceptor deferTransaction(MethodInterceptor transactionAdvice) {
    return invocation -> {
      if (isBatchable(invocation)
          && invocation instanceof ProxyMethodInvocation proxyInvocation
          && proxyInvocation.getUserAttribute(DEFERRED_TRANSACTION) == null) {
        proxyInvocation.setUserAttribute(DEFERRED_TRANSACTION, transactionAdvice);
        return invocation.proceed();
      }
      return transactionAdvice.invoke(invocation);
    };
  }

  private static boolean isBatchable(MethodInvocation invocation) {
    return invocation.getArguments()[0] != null && BatchScope.isActive();
  }

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    @Nullable Object[] arguments = invocation.getArguments();
    Object key = arguments[0];
    if (key == null || !BatchScope.isActive()) {
      return invokeAsWritten(invocation);
    }
    Object value =
        load(new Call(key, Arrays.asList(Arrays.copyOfRange(arguments, 1, arguments.length))));
    return value == null && returnKind == ReturnKind.REQUIRED
        ? invokeAsWritten(invocation)
        : returnKind.toResult(value, pair.single().getReturnType());
  }

  private static @Nullable Object invokeAsWritten(MethodInvocation invocation) throws Throwable {
    return invocation instanceof ProxyMethodInvocation proxyInvocation
            && proxyInvocation.getUserAttribute(DEFERRED_TRANSACTION)
                instanceof MethodInterceptor transactionAdvice
        ? transactionAdvice.invoke(invocation)
        : invocation.proceed();
  }

  private @Nullable Object load(Call call) throws Throwable {
    try {
      return loader.find(call).orElse(null);
    } catch (LoadException e) {
      Throwable cause = e.getCause();
      throw cause != null && ReflectionUtils.declaresException(pair.bulk(), cause.getClass())
          ? cause
          : e;
    }
  }

  private Map<Call, Object> callBulkMethod(List<Call> calls) throws Exception {
    Collection<Object> keys =
        pair.bulk().getParameterTypes()[0].isAssignableFrom(ArrayList.class)
            ? new ArrayList<>(calls.size())
            : LinkedHashSet.newLinkedHashSet(calls.size());
    calls.forEach(call -> keys.add(call.key()));
    List<@Nullable Object> arguments = new ArrayList<>(calls.getFirst().furtherArguments());
    arguments.addFirst(keys);

    Map<?, ?> valuesByKey = null;
    try {
      valuesByKey = (Map<?, ?>) proxyBulkMethod.invoke(proxy, arguments.toArray());
    } catch (InvocationTargetException e) {
      ReflectionUtils.rethrowException(e.getTargetException());
    }
    if (valuesByKey == null) {
      throw new IllegalStateException(
          "Bulk method '%s' of %s returned null; return an empty Map if no key is present"
              .formatted(pair.bulk().getName(), pair.getName()));
    }
    Map<Call, Object> values = HashMap.newHashMap(calls.size());
    for (Call call : calls) {
      Object value = valuesByKey.get(call.key());
      if (value != null) {
        values.put(call, value);
      }
    }
    return values;
  }
}
