package dev.batten.spring.internal.context;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.spring.BattenAutoConfiguration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

class RequestScopeTest {

  private record Basket(String owner) {}

  /** The bean's factory waits for a load, so the other tasks ask for the bean while it runs. */
  @ParameterizedTest(name = "serial: {0}")
  @ValueSource(booleans = {false, true})
  void map_tasksAskForBeanDuringItsCreation_createsItOnce(boolean serial) {
    Loader<Integer, String> owners = Loader.of(_ -> Map.of(1, "alice"));
    var creationCount = new AtomicInteger();
    BatchScope.Options options = serial ? BatchScope.options().serial() : BatchScope.options();

    new WebApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(BattenAutoConfiguration.class))
        .withBean(
            Basket.class,
            () -> {
              creationCount.incrementAndGet();
              return new Basket(owners.load(1));
            },
            definition -> definition.setScope(WebApplicationContext.SCOPE_REQUEST))
        .run(context -> {
          RequestContextHolder.setRequestAttributes(
              new ServletRequestAttributes(new MockHttpServletRequest()));
          try {
            assertThat(options.map(List.of(1, 2, 3, 4), _ -> context.getBean(Basket.class)))
                .allSatisfy(basket -> assertThat(basket).isSameAs(context.getBean(Basket.class)));
          } finally {
            RequestContextHolder.resetRequestAttributes();
          }
        });

    assertThat(creationCount).hasValue(1);
  }
}
