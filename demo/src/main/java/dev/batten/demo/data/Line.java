package dev.batten.demo.data;

/** One line of an order: a quantity of a part, from a supplier. */
public record Line(long orderId, int number, long partId, long supplierId, int quantity) {}
