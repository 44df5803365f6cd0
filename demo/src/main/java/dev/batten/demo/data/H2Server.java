package dev.batten.demo.data;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.UUID;
import org.h2.tools.Server;
import org.jspecify.annotations.Nullable;

/**
 * In-memory H2 databases in this JVM, reached over loopback TCP so that every query makes a real
 * round trip. The server runs on daemon threads until the JVM exits.
 */
final class H2Server {
  private static final String HOST = "127.0.0.1";

  @GuardedBy("H2Server.class")
  private static @Nullable Server server;

  private H2Server() {}

  /** Returns a schema in a new database, which exists until the schema is closed. */
  static Schema createSchema() throws SQLException {
    int port = startServer();
    // A client of H2 can run Java code, so other local users must not be able to log in.
    String database =
        "mem:%s;DB_CLOSE_ON_EXIT=FALSE;USER=demo;PASSWORD=%s"
            .formatted(UUID.randomUUID(), UUID.randomUUID());
    // Only an embedded connection may create a database. The pool's connections then keep it open.
    try (var _ = DriverManager.getConnection("jdbc:h2:" + database)) {
      return new Schema(
          "jdbc:h2:tcp://%s:%d/%s".formatted(HOST, port, database),
          "embedded H2 over loopback TCP");
    }
  }

  private static synchronized int startServer() throws SQLException {
    if (server == null) {
      // H2 reads this once, when it is first used. By default it listens on every interface.
      System.setProperty("h2.bindAddress", HOST);
      server = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon").start();
    }
    return server.getPort();
  }
}
