package dev.batten.benchmarks.report;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Renders a Markdown table, padded so that it is also readable in a terminal. */
final class MarkdownTable {
  record Column<T>(String heading, Function<T, String> cellFunction) {}

  private MarkdownTable() {}

  /** Omits the columns whose cells are all empty. */
  static <T> String render(List<Column<T>> columns, List<T> rows) {
    List<List<String>> paddedColumns = new ArrayList<>();
    for (var column : columns) {
      List<String> cells = rows.stream().map(column.cellFunction()).toList();
      int cellWidth = cells.stream().mapToInt(String::length).max().orElse(0);
      if (cellWidth > 0) {
        int width = Math.max(cellWidth, column.heading().length());
        paddedColumns.add(
            Stream.concat(Stream.of(column.heading(), "-".repeat(width)), cells.stream())
                .map(cell -> cell + " ".repeat(width - cell.length()))
                .toList());
      }
    }
    return IntStream.range(0, rows.size() + 2)
        .mapToObj(line ->
            paddedColumns.stream()
                .map(cells -> cells.get(line))
                .collect(joining(" | ", "| ", " |\n")))
        .collect(joining());
  }
}
