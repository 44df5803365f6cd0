package dev.batten.spring.internal.graphql;

import dev.batten.graphql.LoaderFetcher;
import dev.batten.spring.BatchScoped;
import dev.batten.spring.internal.graphql.FieldInfo.Kind;
import graphql.schema.FieldCoordinates;
import graphql.schema.GraphQLInterfaceType;
import graphql.schema.GraphQLSchema;
import graphql.schema.idl.RuntimeWiring;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.graphql.data.method.annotation.support.AnnotatedControllerConfigurer;
import org.springframework.graphql.execution.RuntimeWiringConfigurer;
import org.springframework.graphql.execution.SelfDescribingDataFetcher;
import org.springframework.util.ClassUtils;

/**
 * Classifies the fields of a schema. It reads the fetchers from the runtime wiring, because in the
 * finished schema directives and Spring's own decorator hide them.
 */
public final class FieldCatalog implements RuntimeWiringConfigurer {

  private final ListableBeanFactory beanFactory;
  private final boolean batchesAllMethods;

  /** The wiring of the schema being built. Other configurers may still add to it. */
  private volatile RuntimeWiring.@Nullable Builder wiring;

  /** Creates a catalog in which either all blocking methods are tasks, or only annotated ones. */
  public FieldCatalog(ListableBeanFactory beanFactory, boolean batchesAllMethods) {
    this.beanFactory = beanFactory;
    this.batchesAllMethods = batchesAllMethods;
  }

  @Override
  public void configure(RuntimeWiring.Builder wiring) {
    this.wiring = wiring;
  }

  /** Returns whether Spring starts a thread for each blocking method, which a task can replace. */
  boolean hasReplaceableExecutor() {
    return streamExecutors().anyMatch(ControllerExecutor::isReplaceable);
  }

  private Stream<ControllerExecutor> streamExecutors() {
    return beanFactory.getBeanProvider(AnnotatedControllerConfigurer.class).stream()
        .map(AnnotatedControllerConfigurer::getExecutor)
        .filter(ControllerExecutor.class::isInstance)
        .map(ControllerExecutor.class::cast);
  }

  /** Returns the controller methods and loader fetchers of the schema that has just been built. */
  Map<FieldCoordinates, FieldInfo> classifyFields(GraphQLSchema schema) {
    List<Class<?>> annotatedTypes =
        Stream.of(beanFactory.getBeanNamesForAnnotation(BatchScoped.class))
            .<Class<?>>map(
                name -> Objects.requireNonNullElse(beanFactory.getType(name), void.class))
            .toList();
    Map<FieldCoordinates, FieldInfo> fields = new HashMap<>();
    addWiredFields(fields, annotatedTypes);
    for (FieldMethodSource source : beanFactory.getBeanProvider(FieldMethodSource.class)) {
      source
          .getMethods()
          .forEach((field, method) ->
              fields.put(field, classify(method, false, source.isAsynchronous(), annotatedTypes)));
    }
    Map.copyOf(fields).forEach((field, info) -> addImplementations(fields, field, info, schema));
    return Map.copyOf(fields);
  }

  private void addWiredFields(
      Map<FieldCoordinates, FieldInfo> fields, List<Class<?>> annotatedTypes) {
    RuntimeWiring.Builder builder = wiring;
    if (builder == null) {
      return;
    }
    boolean asynchronous =
        streamExecutors().anyMatch(executor -> !executor.prefersShortLivedTasks());
    Map<String, ? extends Map<String, ?>> fetchersByType = builder.build().getDataFetchers();
    for (var type : fetchersByType.entrySet()) {
      for (var entry : type.getValue().entrySet()) {
        var field = FieldCoordinates.coordinates(type.getKey(), entry.getKey());
        if (entry.getValue() instanceof LoaderFetcher<?, ?>) {
          fields.put(field, new FieldInfo(Kind.LOADER, field.toString(), false));
        } else if (entry.getValue() instanceof SelfDescribingDataFetcher<?> fetcher
            && fetcher.asMethod() != null) {
          fields.put(
              field,
              classify(fetcher.asMethod(), fetcher.usesDataLoader(), asynchronous, annotatedTypes));
        }
      }
    }
  }

  /** A method mapped to an interface's field fetches that field in each implementing type. */
  private static void addImplementations(
      Map<FieldCoordinates, FieldInfo> fields,
      FieldCoordinates field,
      FieldInfo info,
      GraphQLSchema schema) {
    if (schema.getType(field.getTypeName()) instanceof GraphQLInterfaceType type) {
      for (var implementation : Objects.requireNonNull(schema.getImplementations(type))) {
        fields.putIfAbsent(
            FieldCoordinates.coordinates(implementation.getName(), field.getFieldName()), info);
      }
    }
  }

  private FieldInfo classify(
      Method method, boolean usesDataLoader, boolean asynchronous, List<Class<?>> annotatedTypes) {
    String name = ClassUtils.getQualifiedMethodName(method);
    boolean blocking =
        !usesDataLoader
            && ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType())
                == null
            && !KotlinDetector.isSuspendingFunction(method);
    boolean annotated = AnnotatedElementUtils.hasAnnotation(method, BatchScoped.class);
    if (annotated && !blocking) {
      throw new IllegalStateException(
          ("@BatchScoped method %s must be blocking: it must not return a reactive type or a"
                  + " future, or use a DataLoader")
              .formatted(name));
    }
    boolean requested =
        batchesAllMethods
            || annotated
            || annotatedTypes.stream().anyMatch(method.getDeclaringClass()::isAssignableFrom);
    return new FieldInfo(
        blocking && requested ? Kind.TASK : Kind.METHOD,
        name,
        blocking && (asynchronous || (requested && method.getReturnType() == Callable.class)));
  }
}
