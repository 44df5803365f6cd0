package dev.batten.internal.util;

/** Makes users' text safe to print. */
public final class Strings {
  private Strings() {}

  /** Escapes the characters that could start a line, control a terminal or reorder text. */
  public static String escapeControlCharacters(String text) {
    var escaped = new StringBuilder(text.length());
    text.codePoints()
        .forEach(codePoint -> {
          switch (Character.getType(codePoint)) {
            case Character.CONTROL,
                Character.FORMAT,
                Character.LINE_SEPARATOR,
                Character.PARAGRAPH_SEPARATOR ->
                escaped.append("\\u%04x".formatted(codePoint));
            default -> escaped.appendCodePoint(codePoint);
          }
        });
    return escaped.toString();
  }
}
