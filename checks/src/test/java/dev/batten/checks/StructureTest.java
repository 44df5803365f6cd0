package dev.batten.checks;

import static com.tngtech.archunit.core.domain.JavaModifier.FINAL;
import static com.tngtech.archunit.core.domain.JavaModifier.PRIVATE;
import static com.tngtech.archunit.core.domain.JavaModifier.SYNTHETIC;
import static dev.batten.checks.Repository.ROOT;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jgrapht.Graph;
import org.jgrapht.Graphs;
import org.jgrapht.alg.connectivity.KosarajuStrongConnectivityInspector;
import org.jgrapht.graph.DefaultDirectedGraph;
import org.jgrapht.graph.DefaultEdge;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Enforces the limits on package size, dependency cycles and field visibility in every module. */
class StructureTest {
  private static final int MAX_FILES_PER_PACKAGE = 25;
  private static final int MAX_TYPES_PER_CYCLE = 16;

  @SuppressWarnings("UnusedVariable") // Read by @FieldSource.
  private static final List<Named<List<JavaClass>>> MAIN_CLASSES =
      Repository.findModules().stream()
          .filter(module -> Files.isDirectory(module.resolve("src/main/java")))
          .map(module -> Named.of(ROOT.relativize(module).toString(), importMainClasses(module)))
          .toList();

  @Test
  void packages_inMainAndTestSources_stayWithinFileLimit() {
    Map<Path, Long> fileCounts =
        Repository.findSourceRoots().stream()
            .flatMap(root -> Repository.findFiles(root, ".java").stream())
            .collect(groupingBy(file -> ROOT.relativize(file.getParent()), counting()));

    assertThat(fileCounts.entrySet())
        .isNotEmpty()
        .filteredOn(entry -> entry.getValue() > MAX_FILES_PER_PACKAGE)
        .as("packages with more than %d source files", MAX_FILES_PER_PACKAGE)
        .isEmpty();
  }

  @ParameterizedTest
  @FieldSource("MAIN_CLASSES")
  void dependencyCycles_inMainClasses_stayWithinTypeLimit(List<JavaClass> classes) {
    Graph<String, DefaultEdge> graph = new DefaultDirectedGraph<>(DefaultEdge.class);
    for (JavaClass origin : classes) {
      for (Dependency dependency : origin.getDirectDependenciesFromSelf()) {
        Graphs.addEdgeWithVertices(
            graph, getTopLevelName(origin), getTopLevelName(dependency.getTargetClass()));
      }
    }

    assertThat(new KosarajuStrongConnectivityInspector<>(graph).stronglyConnectedSets())
        .filteredOn(cycle -> cycle.size() > MAX_TYPES_PER_CYCLE)
        .as("cycles of more than %d top-level types", MAX_TYPES_PER_CYCLE)
        .isEmpty();
  }

  @ParameterizedTest
  @FieldSource("MAIN_CLASSES")
  void mutableFields_inMainClasses_arePrivate(List<JavaClass> classes) {
    Stream<String> exposedFields =
        classes.stream()
            .flatMap(type -> type.getFields().stream())
            .filter(field ->
                Collections.disjoint(field.getModifiers(), Set.of(FINAL, PRIVATE, SYNTHETIC)))
            .map(JavaField::getFullName);

    assertThat(exposedFields).as("fields that are neither final nor private").isEmpty();
  }

  /** Imports the classes compiled from {@code src/main/java}, leaving out generated ones. */
  private static List<JavaClass> importMainClasses(Path module) {
    List<JavaClass> classes =
        new ClassFileImporter()
            .importPath(module.resolve("target/classes")).stream()
                .filter(type -> Files.exists(getSourceFile(module, type)))
                .toList();
    assertThat(classes)
        .as("classes of %s, which checks/pom.xml must depend on, directly or not", module)
        .isNotEmpty();
    return classes;
  }

  private static Path getSourceFile(Path module, JavaClass type) {
    return module
        .resolve("src/main/java", type.getPackageName().split("\\."))
        .resolve(type.getSourceCodeLocation().getSourceFileName());
  }

  private static String getTopLevelName(JavaClass type) {
    return type.getBaseComponentType().getName().split("\\$", 2)[0];
  }
}
