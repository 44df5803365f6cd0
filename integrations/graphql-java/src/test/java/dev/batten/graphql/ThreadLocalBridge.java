package dev.batten.graphql;

import dev.batten.spi.ContextBridge;

/** A framework's thread-bound state, which Batten finds through the service loader. */
public abstract class ThreadLocalBridge implements ContextBridge {
  static final ThreadLocal<String> ACCOUNT = new ThreadLocal<>();
  static final ThreadLocal<String> TRANSACTION = new ThreadLocal<>();

  private final ThreadLocal<String> state;
  private final Role role;

  private ThreadLocalBridge(ThreadLocal<String> state, Role role) {
    this.state = state;
    this.role = role;
  }

  static void runWith(ThreadLocal<String> state, String value, Runnable action) {
    String before = state.get();
    state.set(value);
    try {
      action.run();
    } finally {
      state.set(before);
    }
  }

  @Override
  public Role role() {
    return role;
  }

  @Override
  public Object current() {
    return state.get();
  }

  @Override
  public Snapshot capture() {
    String value = state.get();
    return action -> runWith(state, value, action);
  }

  public static final class Account extends ThreadLocalBridge {
    public Account() {
      super(ACCOUNT, Role.IDENTITY);
    }
  }

  public static final class Transaction extends ThreadLocalBridge {
    public Transaction() {
      super(TRANSACTION, Role.EXCLUSIVE);
    }
  }
}
