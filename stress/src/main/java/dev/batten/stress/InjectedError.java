package dev.batten.stress;

/**
 * An error that a program throws on purpose. It is a {@link VirtualMachineError}, which the runtime
 * must tell apart from one that is thrown in its own code.
 */
final class InjectedError extends StackOverflowError {
  private static final long serialVersionUID = 1;

  private final int code;

  InjectedError(int code) {
    super("injected error " + code);
    this.code = code;
  }

  /** Returns the number by which the {@link Oracle} identifies this failure. */
  int getCode() {
    return code;
  }
}
