/** Blocking loads that batch. Start at {@link dev.batten.Loader}. */
@org.jspecify.annotations.NullMarked
module dev.batten {
  requires transitive org.jspecify;
  requires org.slf4j;
  requires static jdk.jfr;
  requires static com.google.errorprone.annotations;

  exports dev.batten;
  exports dev.batten.spi;

  uses dev.batten.spi.ContextBridge;
}
