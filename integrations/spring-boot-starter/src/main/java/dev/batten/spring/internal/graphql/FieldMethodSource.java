package dev.batten.spring.internal.graphql;

import graphql.schema.FieldCoordinates;
import java.lang.reflect.Method;
import java.util.Map;

/** A framework other than Spring for GraphQL that maps fields to bean methods. */
interface FieldMethodSource {

  /** Returns the methods of the schema that was built last. */
  Map<FieldCoordinates, Method> getMethods();

  /** Returns whether the framework calls blocking methods on another thread. */
  boolean isAsynchronous();
}
