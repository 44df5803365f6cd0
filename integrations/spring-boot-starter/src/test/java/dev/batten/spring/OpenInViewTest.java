package dev.batten.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.spring.shop.Billing;
import dev.batten.spring.shop.Customer;
import dev.batten.spring.shop.CustomerRepository;
import java.net.http.HttpRequest;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The same requests with Boot's defaults, and those that need the request's entity manager. */
class OpenInViewTest extends HttpTest {

  @Override
  String[] getProperties() {
    return new String[0];
  }

  @Test
  void map_openInView_usesOneConnectionForLazyListsAndTransactions() {
    JsonNode counts =
        send(newRequest(ALICE, "/bills?ids=1,2,3").POST(HttpRequest.BodyPublishers.noBody()))
            .join();

    assertThat(counts).hasToString("[1,1,1]");
    assertThat(getCallSizes())
        .containsExactly("customers 1", "customers 3", "customers 1", "customers 1", "customers 1");
  }

  @Test
  void query_lazyAssociations_loadAndStillBatch() {
    shop.getBean(Billing.class).bill(List.of(11, 11, 12));

    JsonNode body =
        sendGraphQl(
                ALICE, "{ customers(ids: [11, 12]) { invoiceCount invoices { payer { name } } } }")
            .join();

    assertThat(body.findValuesAsString("invoiceCount")).as("%s", body).containsExactly("2", "1");
    assertThat(body.findValuesAsString("name")).containsExactly("c11", "c11", "c12");
    assertThat(getCallSizes()).containsExactly("customers 2", "customers 2");
  }

  @Test
  void mutation_entityReadBeforeTransaction_isSaved() {
    CustomerRepository customers = shop.getBean(CustomerRepository.class);
    customers.save(new Customer(70, "open"));

    JsonNode body = sendGraphQl(ALICE, "mutation { close(id: 70) { name } }").join();

    assertThat(body.findValuesAsString("name")).as("%s", body).containsExactly("closed");
    assertThat(customers.findById(70).orElseThrow().getName()).isEqualTo("closed");
  }
}
