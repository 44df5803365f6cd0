/** Batching for unchanged JDBC code. Start at {@link dev.batten.jdbc.BatchingDataSource}. */
@org.jspecify.annotations.NullMarked
module dev.batten.jdbc {
  requires transitive dev.batten;
  requires transitive java.sql;
  requires com.github.benmanes.caffeine;
  requires net.sf.jsqlparser;
  requires org.slf4j;
  requires static com.google.errorprone.annotations;

  exports dev.batten.jdbc;
}
