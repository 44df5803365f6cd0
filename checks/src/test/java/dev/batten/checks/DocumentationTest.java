package dev.batten.checks;

import static dev.batten.checks.Repository.ROOT;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;
import org.junit.jupiter.api.Test;

/** Checks that the manual's Java blocks are compiled and that its relative links resolve. */
class DocumentationTest {
  private final List<Path> pages =
      Stream.concat(
              Stream.of("README.md", "CONTRIBUTING.md", "CHANGELOG.md", "sample/README.md")
                  .map(ROOT::resolve),
              Repository.findFiles(ROOT.resolve("docs"), ".md").stream())
          .toList();

  /** A code block or a link target, with the page that contains it. */
  private record Fragment(Path page, String text) {}

  @Test
  void javaBlocks_inManual_areExcerptsOfCompiledSource() {
    List<String> sources =
        Repository.findSourceRoots().stream()
            .flatMap(root -> Repository.findFiles(root, ".java").stream())
            .map(file -> removeWhitespace(Repository.readFile(file)))
            .toList();

    assertThat(pages.stream().flatMap(DocumentationTest::findJavaBlocks))
        .isNotEmpty()
        .filteredOn(block -> {
          String excerpt = removeWhitespace(block.text());
          return sources.stream().noneMatch(source -> source.contains(excerpt));
        })
        .as("Java blocks that no compiled source contains")
        .isEmpty();
  }

  @Test
  void relativeLinks_inManual_resolveToFilesAndHeadings() {
    assertThat(pages.stream().flatMap(DocumentationTest::findLinks))
        .isNotEmpty()
        .filteredOn(DocumentationTest::isBroken)
        .as("links to a missing file or heading")
        .isEmpty();
  }

  private static Stream<Fragment> findJavaBlocks(Path page) {
    return findNodes(page, FencedCodeBlock.class)
        .filter(block -> block.getInfo().matches("(?i)java\\b.*"))
        .map(block -> new Fragment(page, block.getLiteral()));
  }

  private static Stream<Fragment> findLinks(Path page) {
    return Stream.concat(
            findNodes(page, Link.class).map(Link::getDestination),
            findNodes(page, Image.class).map(Image::getDestination))
        .map(destination -> new Fragment(page, destination));
  }

  private static boolean isBroken(Fragment link) {
    URI uri = URI.create(link.text());
    if (uri.isAbsolute()) {
      return false;
    }
    Path target = uri.getPath().isEmpty() ? link.page() : link.page().resolveSibling(uri.getPath());
    return Files.notExists(target)
        || (uri.getFragment() != null
            && findNodes(target, Heading.class)
                .map(DocumentationTest::toAnchor)
                .noneMatch(uri.getFragment()::equals));
  }

  /** Returns the anchor that GitHub generates for {@code heading}. */
  private static String toAnchor(Heading heading) {
    String text = TextContentRenderer.builder().build().render(heading).strip();
    return text.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
  }

  private static <T extends Node> Stream<T> findNodes(Path page, Class<T> type) {
    Node document = Parser.builder().build().parse(Repository.readFile(page));
    return streamSubtree(document).filter(type::isInstance).map(type::cast);
  }

  private static Stream<Node> streamSubtree(Node node) {
    Stream<Node> children =
        Stream.iterate(node.getFirstChild(), child -> child != null, Node::getNext);
    return Stream.concat(Stream.of(node), children.flatMap(DocumentationTest::streamSubtree));
  }

  private static String removeWhitespace(String text) {
    return text.replaceAll("\\s+", "");
  }
}
