package dev.batten.demo.data;

/** A customer, who lives in a nation. */
public record Customer(long id, String name, long nationId) {}
