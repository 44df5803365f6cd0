package dev.batten.spring.internal.context;

import dev.batten.micrometer.ContextPropagation;
import dev.batten.spi.ContextBridge;
import java.util.Locale;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.i18n.LocaleContextThreadLocalAccessor;
import org.springframework.context.i18n.TimeZoneAwareLocaleContext;

/**
 * Propagates {@link LocaleContextHolder}'s locale and time zone. They are an identity because a
 * batch function's result may depend on them.
 */
public final class LocaleBridge implements ContextBridge {

  /**
   * An immutable copy. Spring MVC's context reads the servlet request, which is not thread-safe.
   */
  private record LocaleSnapshot(@Nullable Locale locale, @Nullable TimeZone timeZone)
      implements TimeZoneAwareLocaleContext {
    @Override
    public @Nullable Locale getLocale() {
      return locale;
    }

    @Override
    public @Nullable TimeZone getTimeZone() {
      return timeZone;
    }
  }

  /** Called by the service loader. */
  public LocaleBridge() {
    ContextPropagation.ignore(LocaleContextThreadLocalAccessor.KEY);
  }

  @Override
  public Role role() {
    return Role.IDENTITY;
  }

  @Override
  public @Nullable LocaleContext current() {
    return switch (LocaleContextHolder.getLocaleContext()) {
      case null -> null;
      case LocaleSnapshot snapshot -> snapshot;
      case TimeZoneAwareLocaleContext zoned ->
          new LocaleSnapshot(zoned.getLocale(), zoned.getTimeZone());
      case LocaleContext plain -> new LocaleSnapshot(plain.getLocale(), null);
    };
  }

  @Override
  public Snapshot capture() {
    LocaleContext captured = current();
    return action -> {
      LocaleContext previous = LocaleContextHolder.getLocaleContext();
      LocaleContextHolder.setLocaleContext(captured);
      try {
        action.run();
      } finally {
        LocaleContextHolder.setLocaleContext(previous);
      }
    };
  }
}
