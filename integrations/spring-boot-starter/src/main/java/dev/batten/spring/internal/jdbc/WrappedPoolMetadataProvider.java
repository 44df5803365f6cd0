package dev.batten.spring.internal.jdbc;

import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.boot.jdbc.metadata.CompositeDataSourcePoolMetadataProvider;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;

/**
 * Passes the pool behind a {@link WrappedPool} to the other providers. Boot reads Hikari's
 * connection counts from a private field, which is null in the proxy.
 */
public record WrappedPoolMetadataProvider(ObjectProvider<DataSourcePoolMetadataProvider> providers)
    implements DataSourcePoolMetadataProvider {

  @Override
  public @Nullable DataSourcePoolMetadata getDataSourcePoolMetadata(DataSource dataSource) {
    WrappedPool proxy = DataSourceUnwrapper.unwrap(dataSource, WrappedPool.class);
    return proxy != null && AopProxyUtils.getSingletonTarget(proxy) instanceof DataSource pool
        ? new CompositeDataSourcePoolMetadataProvider(providers.orderedStream().toList())
            .getDataSourcePoolMetadata(pool)
        : null;
  }
}
