/**
 * Makes blocking graphql-java fetchers batch. Start at {@link
 * dev.batten.graphql.BatchingInstrumentation}.
 */
@NullMarked
package dev.batten.graphql;

import org.jspecify.annotations.NullMarked;
