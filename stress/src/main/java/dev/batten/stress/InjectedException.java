package dev.batten.stress;

/** A failure that a program throws on purpose. It is checked, so that wrapping is tested too. */
final class InjectedException extends Exception {
  private static final long serialVersionUID = 1;

  private final int code;

  InjectedException(int code) {
    super("injected exception " + code, null, false, false);
    this.code = code;
  }

  /** Returns the number by which the {@link Oracle} identifies this failure. */
  int getCode() {
    return code;
  }
}
