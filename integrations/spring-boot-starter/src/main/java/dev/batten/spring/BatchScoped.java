package dev.batten.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a blocking GraphQL controller method as a task of its operation's {@link
 * dev.batten.BatchScope}, so that its loads batch with those of other fields. On a class, it
 * applies to each blocking method.
 *
 * <p>The field's directives run in the same task. Annotating a method that returns a reactive type
 * or a future, or that uses a {@code DataLoader}, fails at start-up.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface BatchScoped {}
