package dev.batten.demo.data;

import java.math.BigDecimal;

/** An order, placed by a customer. */
public record Order(long id, long customerId, BigDecimal total) {}
