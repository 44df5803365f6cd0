package dev.batten.demo.data;

/** A part that can be ordered. */
public record Part(long id, String name) {}
