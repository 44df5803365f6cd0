package dev.batten.spring.internal.aop;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.batten.BatchScope;
import dev.batten.spring.Batched;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** Tests the signatures and proxies that {@code @Batched} supports, without a context. */
class BatchedMethodTest {

  private static final List<Integer> KEYS = List.of(1, -2, 3);

  private final BatchScope.Options options =
      BatchScope.options().window(Duration.ofHours(1)).grace(Duration.ofHours(1));
  private final List<String> calls = new CopyOnWriteArrayList<>();
  private final Names names = postProcess(new Names());

  @SuppressWarnings("unchecked")
  private static <T> T postProcess(T bean) {
    return (T)
        new BatchedMethodPostProcessor(BatchedMethodTest.class.getClassLoader())
            .postProcessAfterInitialization(bean, "bean");
  }

  /** Records a bulk call, and returns values for its positive keys. */
  private <V> Map<Integer, V> fetch(Collection<Integer> keys, Function<Integer, V> valueOf) {
    calls.add(keys.stream().sorted().toList().toString());
    return keys.stream().filter(key -> key > 0).collect(toMap(key -> key, valueOf));
  }

  class Names {
    @Batched(batchMethod = "getAll")
    Optional<String> find(@Nullable Integer key) {
      return Optional.of("as written");
    }

    @Batched(batchMethod = "getAll")
    @Nullable String findOrNull(int key) {
      return "as written";
    }

    @Batched(batchMethod = "getAll")
    String get(int key) {
      return "as written";
    }

    Map<Integer, String> getAll(Set<Integer> keys) {
      return fetch(keys, key -> "n" + key);
    }

    @Batched(batchMethod = "getAll")
    String get(int key, @Nullable String prefix) {
      return "as written";
    }

    Map<Integer, String> getAll(Collection<Integer> keys, @Nullable String prefix) {
      return fetch(keys, key -> prefix + key);
    }

    @Batched(batchMethod = "getAllLists")
    List<String> getList(int key) {
      return List.of("as written");
    }

    Map<Integer, List<String>> getAllLists(List<Integer> keys) {
      return fetch(keys, key -> List.of("n" + key, "n" + key));
    }

    @Batched(batchMethod = "getAllSets")
    Set<String> getSet(int key) {
      return Set.of("as written");
    }

    Map<Integer, Set<String>> getAllSets(List<Integer> keys) {
      return fetch(keys, key -> Set.of("n" + key));
    }

    @Batched(batchMethod = "readAll")
    int read(int key) throws IOException {
      return 0;
    }

    @Nullable Map<Integer, Integer> readAll(List<Integer> keys) throws IOException {
      if (keys.contains(-1)) {
        throw new IOException("disk failure");
      }
      return keys.contains(0) ? null : fetch(keys, key -> key * key);
    }
  }

  @Test
  void map_absentKey_followsReturnType() throws IOException {
    assertThat(options.map(KEYS, names::find))
        .containsExactly(Optional.of("n1"), Optional.empty(), Optional.of("n3"));
    assertThat(options.map(KEYS, names::findOrNull)).containsExactly("n1", null, "n3");
    assertThat(options.map(KEYS, key -> names.get(key))).containsExactly("n1", "as written", "n3");
    assertThat(options.map(KEYS, names::getList))
        .containsExactly(List.of("n1", "n1"), List.of(), List.of("n3", "n3"));
    assertThat(options.map(KEYS, names::getSet))
        .containsExactly(Set.of("n1"), Set.of(), Set.of("n3"));
    assertThat(options.map(KEYS, names::read)).containsExactly(1, 0, 9);
    assertThat(calls).hasSize(6).containsOnly("[-2, 1, 3]");
  }

  @Test
  void map_furtherArguments_splitTheBatch() {
    List<String> prefixes = Arrays.asList("a", null, "a", null);

    assertThat(options.map(List.of(1, 2, 3, 4), key -> names.get(key, prefixes.get(key - 1))))
        .containsExactly("a1", "null2", "a3", "null4");
    assertThat(calls).containsExactlyInAnyOrder("[1, 3]", "[2, 4]");
  }

  @Test
  void call_nullKeyOrNoScope_runsAsWritten() {
    assertThat(options.call(() -> names.find(null))).contains("as written");
    assertThat(names.find(1)).contains("as written");
    assertThat(calls).isEmpty();
  }

  @Test
  void map_bulkMethodThrowsCheckedException_throwsItUnwrapped() {
    assertThatIOException()
        .isThrownBy(() -> options.map(List.of(-1, 2), names::read))
        .withMessage("disk failure");
  }

  @Test
  void map_bulkMethodReturnsNull_throwsWithItsName() {
    assertThatIllegalStateException()
        .isThrownBy(() -> options.map(List.of(0), names::read))
        .withMessageContaining("'readAll' of Names.read returned null");
  }

  interface Lookup<K, V> {
    @Batched(batchMethod = "getAll")
    V get(K key);

    Map<K, V> getAll(List<K> keys);
  }

  final class NameLookup implements Lookup<Integer, String> {
    @Override
    public String get(Integer key) {
      return "as written";
    }

    @Override
    public Map<Integer, String> getAll(List<Integer> keys) {
      return fetch(keys, key -> "n" + key);
    }
  }

  @Test
  void map_finalClassWithAnnotatedGenericInterface_batches() {
    Lookup<Integer, String> lookup = postProcess((Lookup<Integer, String>) new NameLookup());

    assertThat(options.map(KEYS, lookup::get)).containsExactly("n1", "as written", "n3");
    assertThat(calls).hasSize(1);
  }

  interface Client {
    @Batched(batchMethod = "getAll")
    String get(int key);

    Map<Integer, String> getAll(List<Integer> keys);
  }

  @Test
  @SuppressWarnings("unchecked")
  void map_proxyWithoutTarget_batches() {
    MethodInterceptor remoteCall =
        invocation ->
            invocation.getArguments()[0] instanceof List<?> keys
                ? fetch((List<Integer>) keys, key -> "n" + key)
                : "as written";
    Client client = postProcess(ProxyFactory.getProxy(Client.class, remoteCall));

    assertThat(options.map(KEYS, client::get)).containsExactly("n1", "as written", "n3");
    assertThat(calls).hasSize(1);
  }

  static class BulkMethods {
    Map<Long, String> getByLong(List<Long> keys) {
      return Map.of();
    }

    Map<Integer, String> getByInteger(List<Integer> keys) {
      return Map.of();
    }

    Map<Long, String> getWithLongKeys(List<Integer> keys) {
      return Map.of();
    }

    List<String> getAsList(List<Integer> keys) {
      return List.of();
    }

    Map<Integer, String> getWithLimit(List<Integer> keys, int limit) {
      return Map.of();
    }

    Map<Integer, String> read(List<Integer> keys) throws IOException {
      return Map.of();
    }

    Map<Integer, String> getOverloaded(List<Integer> keys) {
      return Map.of();
    }

    Map<Integer, String> getOverloaded(Set<Integer> keys) {
      return Map.of();
    }

    final Map<Integer, String> getFinal(List<Integer> keys) {
      return Map.of();
    }

    String get(int key) {
      return "";
    }

    Long count(int key) {
      return 0L;
    }

    String getWithPrefix(int key, String prefix) {
      return "";
    }

    String getWithoutKey() {
      return "";
    }

    void delete(int key) {}
  }

  static Stream<Arguments> getMismatches() {
    return Stream.of(
        arguments("get", "absent", "no method named 'absent'"),
        arguments("get", "getByLong", "Iterable of java.lang.Integer first"),
        arguments("get", "getWithLongKeys", "must return a Map from java.lang.Integer"),
        arguments("get", "getAsList", "must return a Map"),
        arguments("count", "getByInteger", "to java.lang.Long"),
        arguments("get", "getWithLimit", "must have 1 parameter(s)"),
        arguments("getWithPrefix", "getWithLimit", "java.lang.String as parameter 2"),
        arguments("get", "read", "throws java.io.IOException, which"),
        arguments("get", "getOverloaded", "2 overloads"),
        arguments("get", "getFinal", "must not be private, static or final"),
        arguments("getWithoutKey", "getByInteger", "first parameter must be the key"),
        arguments("delete", "getByInteger", "must return a value"));
  }

  @ParameterizedTest
  @MethodSource("getMismatches")
  void resolve_mismatchedPair_throwsWithReason(String singleName, String bulkName, String reason) {
    var single =
        Stream.of(BulkMethods.class.getDeclaredMethods())
            .filter(method -> method.getName().equals(singleName))
            .findFirst()
            .orElseThrow();

    assertThatIllegalStateException()
        .isThrownBy(() -> MethodPair.resolve(BulkMethods.class, single, bulkName))
        .withMessageContainingAll("BulkMethods." + singleName, reason);
  }

  static class TransactionalSingle extends BulkMethods {
    @Override
    @Transactional
    @Batched(batchMethod = "getByInteger")
    String get(int key) {
      return "";
    }
  }

  @Test
  void postProcess_onlySingleMethodIsTransactional_throws() {
    var advice = new TransactionInterceptor();
    advice.setTransactionAttributeSource(new AnnotationTransactionAttributeSource(false));
    var factory = new ProxyFactory(new TransactionalSingle());
    factory.addAdvice(advice);

    assertThatIllegalStateException()
        .isThrownBy(() -> postProcess(factory.getProxy()))
        .withMessageContaining("'getByInteger' must be too");
  }

  @Test
  void postProcess_frozenProxy_throws() {
    var factory = new ProxyFactory(new Names());
    factory.setFrozen(true);

    assertThatIllegalStateException()
        .isThrownBy(() -> postProcess(factory.getProxy()))
        .withMessageContaining("frozen");
  }
}
