package dev.batten.testing;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;

/** Collects the warnings that the runtime logs during a test. */
public final class LogCapture implements BeforeEachCallback, AfterEachCallback {
  private final Logger logger = (Logger) LoggerFactory.getLogger("dev.batten");
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private final AppenderBase<ILoggingEvent> appender;
  private Level previousLevel;

  /** Collects the warnings that contain {@code text}, which excludes those of other tests. */
  public LogCapture(String text) {
    appender =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            if (event.getLevel().equals(Level.WARN) && event.getFormattedMessage().contains(text)) {
              warnings.add(event.getFormattedMessage());
            }
          }
        };
  }

  /** Returns a live view. */
  public List<String> getWarnings() {
    return warnings;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    previousLevel = logger.getLevel();
    logger.setLevel(Level.WARN);
    appender.start();
    logger.addAppender(appender);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    logger.detachAppender(appender);
    logger.setLevel(previousLevel);
  }
}
