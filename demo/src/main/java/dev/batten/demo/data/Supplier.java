package dev.batten.demo.data;

/** A supplier of parts. */
public record Supplier(long id, String name) {}
