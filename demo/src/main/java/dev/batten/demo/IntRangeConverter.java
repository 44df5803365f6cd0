package dev.batten.demo;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Converts an option to an integer from {@code min} to {@code max}, inclusive. */
public abstract class IntRangeConverter implements ITypeConverter<Integer> {
  private final int min;
  private final int max;

  protected IntRangeConverter(int min, int max) {
    this.min = min;
    this.max = max;
  }

  @Override
  public final Integer convert(String text) {
    if (text.matches("\\d{1,9}")) {
      int value = Integer.parseInt(text);
      if (min <= value && value <= max) {
        return value;
      }
    }
    throw new TypeConversionException(
        "expected an integer from %d to %d, but got '%s'".formatted(min, max, text));
  }
}
