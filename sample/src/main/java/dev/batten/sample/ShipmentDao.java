package dev.batten.sample;

import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

@Repository
class ShipmentDao {
  record Shipment(long id, String carrier) {}

  private final JdbcClient jdbc;

  ShipmentDao(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  List<Shipment> findByPurchase(long purchaseId) {
    return jdbc.sql("select id, carrier from shipment where purchase_id = ? order by id")
        .param(purchaseId)
        .query(Shipment.class)
        .list();
  }
}
