package example;

import dev.batten.BatchScope;
import dev.batten.jdbc.BatchingDataSource;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;

/** Runs 100 lookups through a wrapped data source, and prints how many queries H2 executed. */
public class JdbcMain {
  public static void main(String[] args) throws SQLException {
    LoaderMain.disableTimers();
    List<Integer> ids = LoaderMain.IDS;
    JdbcDataSource pool = new JdbcDataSource();
    pool.setURL("jdbc:h2:mem:users");
    try (var connection = pool.getConnection();
        var statement = connection.createStatement()) {
      statement.execute("create table users (id int primary key, name varchar)");
      statement.execute("insert into users select x, 'user ' || x from system_range(0, 99)");
      statement.execute("set query_statistics true");

      DataSource dataSource = BatchingDataSource.wrap(pool);
      UserDao userDao = new UserDao(dataSource); // select name from users where id = ?

      List<String> names = BatchScope.map(ids, id -> userDao.findName(id));

      var count =
          statement.executeQuery(
              """
              select sum(execution_count) from information_schema.query_statistics
              where lower(sql_statement) like '%from users%'
              """);
      count.next();
      System.out.println(names.size() + " rows, " + count.getInt(1) + " query");
    }
  }

  private record UserDao(DataSource dataSource) {
    String findName(int id) throws SQLException {
      try (var connection = dataSource.getConnection();
          var query = connection.prepareStatement("select name from users where id = ?")) {
        query.setInt(1, id);
        var row = query.executeQuery();
        row.next();
        return row.getString(1);
      }
    }
  }
}
