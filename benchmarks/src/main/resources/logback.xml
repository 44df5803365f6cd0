<configuration>
  <!-- Each measured JVM is given a file, which keeps its warnings out of the progress lines. -->
  <appender name="file" class="ch.qos.logback.core.FileAppender">
    <file>${warnings:-target/warnings.log}</file>
    <append>false</append>
    <encoder>
      <pattern>%level %logger: %message%n</pattern>
    </encoder>
  </appender>
  <root level="WARN">
    <appender-ref ref="file"/>
  </root>
</configuration>
