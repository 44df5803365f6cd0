package dev.batten.benchmarks.model;

/** A program outside the JVM that a measurement needs, such as a database server. */
public interface Prerequisite {

  /** Makes the program ready for use, and returns its name and version. */
  String prepare() throws Exception;
}
