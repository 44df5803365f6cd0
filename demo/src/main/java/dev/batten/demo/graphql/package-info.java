/** A GraphQL query over the orders, with and without batching. */
@NullMarked
package dev.batten.demo.graphql;

import org.jspecify.annotations.NullMarked;
