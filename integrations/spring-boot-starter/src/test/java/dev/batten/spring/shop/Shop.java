package dev.batten.spring.shop;

import dev.batten.BatchFunction;
import dev.batten.Loader;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.slf4j.MDC;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.web.SecurityFilterChain;

/** An application that configures nothing of Batten but its loaders. */
@SpringBootApplication(proxyBeanMethods = false)
public class Shop {

  @Bean
  Loader<Integer, Customer> customers(CustomerRepository repository) {
    return Loader.builder()
        .name("customers")
        .build(BatchFunction.keyedBy(repository::findAllById, Customer::getId));
  }

  /** Returns the context that the call ran under. */
  @Bean
  Loader<Integer, String> greetings() {
    return Loader.builder()
        .name("greetings")
        .build(
            BatchFunction.positional(
                ids -> ids.stream().map(id -> describeContext() + " " + id).toList()));
  }

  @Bean
  Loader<String, String> shouts() {
    return Loader.builder()
        .name("shouts")
        .build(
            BatchFunction.positional(
                words -> words.stream().map(word -> word + "! " + describeContext()).toList()));
  }

  static String describeContext() {
    return String.join(
        "/",
        SecurityContextHolder.getContext().getAuthentication().getName(),
        LocaleContextHolder.getLocale().toString(),
        MDC.get("request"));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication
  static class Web {

    @Bean
    SecurityFilterChain security(HttpSecurity http) {
      return http.csrf(csrf -> csrf.disable())
          .httpBasic(Customizer.withDefaults())
          .authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
          .build();
    }

    /** Accepts any name with the password "secret". */
    @Bean
    AuthenticationManager users() {
      return login -> {
        if (!"secret".equals(login.getCredentials())) {
          throw new BadCredentialsException("Wrong password");
        }
        return UsernamePasswordAuthenticationToken.authenticated(login.getName(), null, List.of());
      };
    }

    @Bean
    Filter requestIds() {
      return (request, response, chain) -> {
        try (var _ =
            MDC.putCloseable("request", ((HttpServletRequest) request).getHeader("Request-Id"))) {
          chain.doFilter(request, response);
        }
      };
    }
  }
}
