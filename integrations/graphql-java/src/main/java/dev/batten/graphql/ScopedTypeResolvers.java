package dev.batten.graphql;

import graphql.TypeResolutionEnvironment;
import graphql.schema.GraphQLCodeRegistry;
import graphql.schema.GraphQLInterfaceType;
import graphql.schema.GraphQLNamedType;
import graphql.schema.GraphQLObjectType;
import graphql.schema.GraphQLSchema;
import graphql.schema.GraphQLUnionType;
import graphql.schema.TypeResolver;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes type resolvers run in the operation's scope. Instrumentations have no hook around a
 * resolver, so the execution uses a copy of the schema whose resolvers are wrapped. Thread-safe.
 */
final class ScopedTypeResolvers {
  /** Empty for a schema without resolvers: a value that is its own key would never be collected. */
  private final Map<GraphQLSchema, Optional<GraphQLSchema>> copies =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** Keeps executions of the usual, single schema from contending for the map's monitor. */
  private volatile @Nullable LastCopy lastCopy;

  private record LastCopy(GraphQLSchema original, GraphQLSchema copy) {}

  GraphQLSchema wrapAll(GraphQLSchema schema) {
    LastCopy last = lastCopy;
    if (last == null || !last.original().equals(schema)) {
      last =
          new LastCopy(
              schema,
              copies.computeIfAbsent(schema, ScopedTypeResolvers::copySchema).orElse(schema));
      lastCopy = last;
    }
    return last.copy();
  }

  private static Optional<GraphQLSchema> copySchema(GraphQLSchema schema) {
    GraphQLCodeRegistry original = schema.getCodeRegistry();
    GraphQLCodeRegistry.Builder wrapped = GraphQLCodeRegistry.newCodeRegistry(original);
    boolean hasResolvers = false;
    for (GraphQLNamedType type : schema.getAllTypesAsList()) {
      TypeResolver resolver =
          switch (type) {
            case GraphQLInterfaceType interfaceType -> original.getTypeResolver(interfaceType);
            case GraphQLUnionType unionType -> original.getTypeResolver(unionType);
            default -> null;
          };
      if (resolver != null) {
        wrapped.typeResolver(type.getName(), env -> resolveType(resolver, env));
        hasResolvers = true;
      }
    }
    return hasResolvers
        ? Optional.of(schema.transformWithoutTypes(copy -> copy.codeRegistry(wrapped.build())))
        : Optional.empty();
  }

  /** Only a scope's first traversal runs on a thread that is not already part of that scope. */
  private static @Nullable GraphQLObjectType resolveType(
      TypeResolver resolver, TypeResolutionEnvironment env) {
    OperationState operation = env.getGraphQLContext().get(OperationState.class);
    FetchScope scope = operation == null ? null : operation.findScopeTraversedByCurrentThread();
    return scope == null
        ? resolver.getType(env)
        : scope.<@Nullable GraphQLObjectType, RuntimeException>call(() -> resolver.getType(env));
  }
}
