/** Execution of GraphQL controller methods as tasks. Not public API. */
@NullMarked
package dev.batten.spring.internal.graphql;

import org.jspecify.annotations.NullMarked;
