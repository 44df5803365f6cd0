package dev.batten.spring.internal.graphql;

import dev.batten.BatchListener;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns, once per method, of a single-key load in a controller method that is not a task. */
public final class UnbatchedLoadListener implements BatchListener {

  private static final Logger LOG = LoggerFactory.getLogger("dev.batten");

  private final Set<String> reportedMethods = ConcurrentHashMap.newKeySet();

  /** Creates a listener that has reported no method yet. */
  public UnbatchedLoadListener() {}

  @Override
  public void onLoad(String loader, int keys, int hits, boolean scopeless) {
    FieldInvocation invocation = keys == 1 && hits == 0 ? FieldInvocation.findCurrent() : null;
    if (invocation != null
        && invocation.field().kind() == FieldInfo.Kind.METHOD
        && reportedMethods.add(invocation.field().name())) {
      LOG.warn(
          "GraphQL method {} loads on the engine's thread, so its loads do not batch with those of"
              + " other fields. A blocking method runs as a task if it or its class is annotated"
              + " @BatchScoped, with batten.graphql.enabled=true, or with"
              + " spring.threads.virtual.enabled=true.",
          invocation.field().name());
    }
  }
}
