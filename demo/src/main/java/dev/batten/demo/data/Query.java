package dev.batten.demo.data;

/** A statement that reached the database: the table that it read, and its number of keys. */
public record Query(String table, int keyCount) {}
