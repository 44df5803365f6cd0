package dev.batten.benchmarks.dao;

/** A data access library that {@link Daos} can create a DAO with. */
public enum DaoLibrary {
  JDBC_CLIENT("JdbcClient"),
  JDBC_TEMPLATE("JdbcTemplate"),
  SPRING_DATA_JDBC("Spring Data JDBC"),
  JOOQ("jOOQ"),
  JDBI("Jdbi"),
  MYBATIS("MyBatis"),
  HIBERNATE("Hibernate");

  private final String label;

  DaoLibrary(String label) {
    this.label = label;
  }

  public String getLabel() {
    return label;
  }
}
