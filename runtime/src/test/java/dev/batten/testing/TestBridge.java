package dev.batten.testing;

import dev.batten.spi.ContextBridge;

/** The bridges that {@code ServiceLoader} finds. Each is inert until a test sets its variable. */
public abstract class TestBridge<T> implements ContextBridge {
  public static final ThreadLocal<String> USER = new ThreadLocal<>();
  public static final ThreadLocal<String> SPAN = new ThreadLocal<>();
  public static final ThreadLocal<Object> TRANSACTION = new ThreadLocal<>();

  /** A transaction that its bridge cannot propagate. */
  public static final Object UNSUPPORTED = new Object();

  /** An identity. */
  public static final class User extends TestBridge<String> {
    public User() {
      super(Role.IDENTITY, USER);
    }
  }

  /** An ambient value. */
  public static final class Span extends TestBridge<String> {
    public Span() {
      super(Role.AMBIENT, SPAN);
    }
  }

  /** An exclusive resource. */
  public static final class Transaction extends TestBridge<Object> {
    public Transaction() {
      super(Role.EXCLUSIVE, TRANSACTION);
    }
  }

  private final Role role;
  private final ThreadLocal<T> local;

  protected TestBridge(Role role, ThreadLocal<T> local) {
    this.role = role;
    this.local = local;
  }

  @Override
  public Role role() {
    return role;
  }

  @Override
  public Object current() {
    return local.get();
  }

  @Override
  public Snapshot capture() {
    T captured = local.get();
    if (UNSUPPORTED.equals(captured)) {
      throw new UnsupportedOperationException("This transaction cannot be propagated");
    }
    return action -> {
      T own = local.get();
      local.set(captured);
      try {
        action.run();
      } finally {
        local.set(own);
      }
    };
  }
}
