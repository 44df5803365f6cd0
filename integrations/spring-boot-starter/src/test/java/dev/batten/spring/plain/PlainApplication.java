package dev.batten.spring.plain;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** Run with nothing but the starter on its class path. */
@EnableAutoConfiguration
public class PlainApplication {

  public static void main(String[] args) {
    try (var _ =
        SpringApplication.run(PlainApplication.class, "--batten.window=1h", "--batten.grace=1h")) {
      Loader<Integer, Integer> echo = Loader.of(BatchFunction.positional(keys -> keys));
      System.out.println(
          BatchScope.map(List.of(1, 2, 3), echo::load) + " in " + echo.stats().calls() + " call");
    }
  }
}
