package dev.batten.spring.catalog;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.PostLoad;
import jakarta.persistence.PreUpdate;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Runs a test's action from inside a Hibernate session operation. */
public class EntityCallbacks {

  public enum Event {
    POST_LOAD,
    CONVERT,
    PRE_UPDATE
  }

  public static final Map<Event, Runnable> ACTIONS = new ConcurrentHashMap<>();

  private static void runAction(Event event) {
    ACTIONS.getOrDefault(event, () -> {}).run();
  }

  @PostLoad
  void onPostLoad(Object entity) {
    runAction(Event.POST_LOAD);
  }

  @PreUpdate
  void onPreUpdate(Object entity) {
    runAction(Event.PRE_UPDATE);
  }

  public static class NameConverter implements AttributeConverter<String, String> {
    @Override
    public String convertToDatabaseColumn(String name) {
      return name;
    }

    @Override
    public String convertToEntityAttribute(String column) {
      runAction(Event.CONVERT);
      return column;
    }
  }
}
