package dev.batten.demo.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import org.h2.engine.SysProperties;
import org.junit.jupiter.api.Test;

class H2ServerTest {

  @Test
  void createSchema_always_connectsOverLoopbackTcpAndRequiresThePassword() throws Exception {
    try (Schema schema = H2Server.createSchema();
        Connection connection = schema.getPool().getConnection()) {
      String urlWithoutSettings = connection.getMetaData().getURL().split(";", 2)[0];

      assertThat(urlWithoutSettings).startsWith("jdbc:h2:tcp://127.0.0.1:");
      assertThat(SysProperties.BIND_ADDRESS).isEqualTo("127.0.0.1");
      assertThatThrownBy(() -> DriverManager.getConnection(urlWithoutSettings, "demo", ""))
          .hasMessageContaining("Wrong user name or password");
    }
  }
}
