package dev.batten.spring.internal.jdbc;

/** Marks the proxy that {@link DataSourcePostProcessor} puts in place of a pool. */
public interface WrappedPool {}
