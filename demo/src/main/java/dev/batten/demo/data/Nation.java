package dev.batten.demo.data;

/** A nation. */
public record Nation(long id, String name) {}
