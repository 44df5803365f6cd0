package dev.batten.jdbc;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

@Tag("extended")
class MariaDbTest {
  @Nested
  class Merging extends AbstractServerTest {
    Merging() {
      super(TestDatabase.MARIADB);
    }
  }

  @Nested
  class Differential extends AbstractDifferentialTest {
    Differential() {
      super(TestDatabase.MARIADB, "", 14);
    }
  }

  @Nested
  class Libraries extends AbstractLibrariesTest {
    Libraries() {
      super(TestDatabase.MARIADB);
    }
  }
}
