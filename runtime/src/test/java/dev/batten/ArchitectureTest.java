package dev.batten;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Enforces the layers that {@code docs/architecture.md} describes. */
class ArchitectureTest {
  /** The public packages hold two layers: these classes at the top, and value types far below. */
  private static final Set<String> FACADES =
      Set.of(
          "Batcher",
          "BatchScope",
          "DefaultScopeHandle",
          "Loader",
          "ScopeHandle",
          "ScopeLocal",
          "StatementTracer",
          "Trace");

  @Test
  void dependencies_ofEveryClass_pointToLowerLayers() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("util")
        .definedBy(isInternal("util"))
        .layer("values")
        .definedBy(isPublic(false))
        .layer("monitor")
        .definedBy(isInternal("monitor"))
        .layer("trace")
        .definedBy(isInternal("trace"))
        .layer("context")
        .definedBy(isInternal("context"))
        .layer("scope")
        .definedBy(isInternal("scope"))
        .layer("task")
        .definedBy(isInternal("task"))
        .layer("call")
        .definedBy(isInternal("call"))
        .layer("batch")
        .definedBy(isInternal("batch"))
        .layer("facades")
        .definedBy(isPublic(true))
        .whereLayer("util")
        .mayNotAccessAnyLayer()
        .whereLayer("values")
        .mayOnlyAccessLayers("util")
        .whereLayer("monitor")
        .mayOnlyAccessLayers("util", "values")
        .whereLayer("trace")
        .mayOnlyAccessLayers("util", "values")
        .whereLayer("context")
        .mayOnlyAccessLayers("util", "values", "monitor")
        .whereLayer("scope")
        .mayOnlyAccessLayers("util", "values", "monitor", "context")
        .whereLayer("task")
        .mayOnlyAccessLayers("util", "values", "monitor", "context", "scope")
        .whereLayer("call")
        .mayOnlyAccessLayers("util", "values", "monitor", "context", "scope")
        .whereLayer("batch")
        .mayOnlyAccessLayers("util", "values", "monitor", "context", "scope", "call")
        .check(
            new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                .importUrl(Loader.class.getProtectionDomain().getCodeSource().getLocation()));
  }

  private static DescribedPredicate<JavaClass> isInternal(String packageName) {
    return resideInAPackage("dev.batten.internal." + packageName + "..");
  }

  private static DescribedPredicate<JavaClass> isPublic(boolean facade) {
    return describe(
        facade ? "a facade" : "a value type",
        type -> {
          String topLevelName = type.getName().replaceAll(".*\\.|\\$.*", "");
          return Set.of("dev.batten", "dev.batten.spi").contains(type.getPackageName())
              && FACADES.contains(topLevelName) == facade;
        });
  }
}
