package dev.batten.examples;

import dev.batten.spi.ContextBridge;
import java.sql.Connection;

/** The bridge of docs/context.md. It has no effect while {@code CONNECTION} is unbound. */
public final class ConnectionBridge implements ContextBridge {
  static final ScopedValue<Connection> CONNECTION = ScopedValue.newInstance();

  @Override
  public Role role() {
    return Role.EXCLUSIVE;
  }

  @Override
  public Object current() {
    return CONNECTION.isBound() ? CONNECTION.get() : null;
  }

  @Override
  public Snapshot capture() {
    return CONNECTION.isBound()
        ? ScopedValue.where(CONNECTION, CONNECTION.get())::run
        : Runnable::run;
  }
}
