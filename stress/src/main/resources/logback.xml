<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%level %logger: %message%n</pattern>
    </encoder>
  </appender>
  <!-- Errors only: the programs trigger Batten's and the pool's warnings on purpose. -->
  <root level="ERROR">
    <appender-ref ref="console"/>
  </root>
</configuration>
