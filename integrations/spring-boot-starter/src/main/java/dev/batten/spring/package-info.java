/** Spring Boot auto-configuration: security, locale, transactions, metrics and GraphQL. */
@NullMarked
package dev.batten.spring;

import org.jspecify.annotations.NullMarked;
