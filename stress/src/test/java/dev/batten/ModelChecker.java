package dev.batten;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import dev.batten.internal.util.VmErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.kotlinx.lincheck.strategy.LincheckFailure;
import org.jetbrains.kotlinx.lincheck.strategy.StrategyKt;
import org.jetbrains.lincheck.LincheckAssertionError;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.jetbrains.lincheck.jvm.agent.LincheckInstrumentation;

/**
 * Has Lincheck run the two actions of a scenario under many interleavings.
 *
 * <p>Lincheck tries every schedule with one preemption before any with two, and counts a thread
 * that blocks as one. A scenario must therefore begin at the race: its setup is not interleaved.
 */
public final class ModelChecker {
  private static final int SCHEDULE_COUNT = Integer.getInteger("stress.schedules", 200);

  /**
   * The classes, with their nested ones, whose methods count as one step. Their interleavings
   * cannot affect a protocol, and would only multiply the schedules. None may run a task or unpark
   * a thread.
   */
  private static final String[] ATOMIC_CLASS_NAMES =
      requireClasses(
          "dev.batten.internal.context.ContextBridges",
          "dev.batten.internal.context.LoadHistory",
          "dev.batten.internal.context.PinningDetector",
          "dev.batten.internal.context.ReentrancyDetector",
          "dev.batten.internal.call.WaiterFrames",
          "dev.batten.internal.monitor.StatsCounter",
          "dev.batten.internal.scope.ParticipantList",
          "dev.batten.internal.scope.ScopeConfig",
          "dev.batten.internal.util.StackFrames",
          "dev.batten.internal.util.Strings",
          "dev.batten.NoOpThread",
          "java.lang.ThreadLocal",
          "java.util.concurrent.ConcurrentHashMap",
          "java.util.concurrent.ConcurrentLinkedQueue",
          "java.util.concurrent.atomic.LongAdder",
          "org.slf4j.LoggerFactory",
          "ch.qos.logback.classic.Logger");

  /** Static because Lincheck constructs the instances itself. */
  private static Function<ModelPlatform, Scenario> scenarioFactory;

  private static InstrumentedExecutor executor;
  private static boolean instrumented;

  /** Two concurrent actions, and a check of what each returned or threw. */
  record Scenario(Callable<?> first, Callable<?> second, BiConsumer<Object, Object> check) {}

  private final ModelPlatform platform = new ModelPlatform();
  private final Scenario scenario = scenarioFactory.apply(platform);
  private Object firstOutcome;
  private Object secondOutcome;

  public ModelChecker() {
    platform.enableThreadStart();
    instrumentBatten();
  }

  /** Returns the names, or throws if one is stale: Lincheck would silently match nothing. */
  private static String[] requireClasses(String... classNames) {
    for (String className : classNames) {
      if (Class.forName(ModelChecker.class.getModule(), className) == null
          && Class.forName(Object.class.getModule(), className) == null) {
        throw new IllegalStateException(
            "ATOMIC_CLASS_NAMES lists " + className + ", which does not exist. Update the name.");
      }
    }
    return classNames;
  }

  /** Lincheck instruments lazily, and misses classes that only the setup has instantiated. */
  private static void instrumentBatten() {
    if (instrumented) {
      return;
    }
    instrumented = true;
    var agent = LincheckInstrumentation.INSTANCE;
    List<Class<?>> types = new ArrayList<>();
    for (Class<?> type : agent.getInstrumentation().getAllLoadedClasses()) {
      if (isModelled(type) && agent.getInstrumentedClasses().add(type.getName())) {
        types.add(type);
      }
    }
    agent.retransformClasses(types); // One call for all: each call has a large fixed cost.
  }

  private static boolean isModelled(Class<?> type) {
    String packageName = type.getPackageName();
    return (packageName.equals(Loader.class.getPackageName())
            || packageName.startsWith(Loader.class.getPackageName() + ".internal."))
        && !type.isArray()
        && !type.isHidden();
  }

  /** Checks a sample of a scenario's schedules. */
  static void checkScenario(Function<ModelPlatform, Scenario> factory) throws Exception {
    checkSchedules(factory, SCHEDULE_COUNT);
  }

  /**
   * Checks five times as many schedules, of a scenario with so few steps that these cover most of
   * the positions of one preemption.
   *
   * @param atomicClasses further classes whose methods count as one step
   */
  static void checkShortScenario(
      Function<ModelPlatform, Scenario> factory, Class<?>... atomicClasses) throws Exception {
    checkSchedules(factory, 5 * SCHEDULE_COUNT, atomicClasses);
  }

  private static synchronized void checkSchedules(
      Function<ModelPlatform, Scenario> factory, int scheduleCount, Class<?>... atomicClasses)
      throws Exception {
    String[] atomicNames =
        Stream.concat(Stream.of(ATOMIC_CLASS_NAMES), Stream.of(atomicClasses).map(Class::getName))
            .toArray(String[]::new);
    scenarioFactory = factory;
    instrumented = false;
    var threads = List.of(List.of(newActor("runFirst")), List.of(newActor("runSecond")));
    Actor validation = newActor("check");
    var execution = new ExecutionScenario(List.of(), threads, List.of(), validation);
    var configuration =
        new ModelCheckingOptions()
            .addGuarantee(
                forClasses(name -> hasAnyPrefix(name, atomicNames)).allMethods().treatAsAtomic())
            .addGuarantee(
                forClasses(ModelChecker.class.getName()).methods("verifyOutcomes").ignore())
            .addGuarantee(
                forClasses(VmErrors.class.getName()).methods("checkStackHeadroom").ignore())
            .createTestConfigurations(ModelChecker.class);
    if (executor == null) {
      executor = new InstrumentedExecutor();
    }
    LincheckFailure failure =
        executor.call(() -> {
          try (var strategy =
              configuration.createStrategy(ModelChecker.class, execution, validation)) {
            return StrategyKt.runIteration(
                strategy, scheduleCount, new EpsilonVerifier(ModelChecker.class));
          }
        });
    if (failure != null) {
      throw new LincheckAssertionError(failure);
    }
  }

  /** Restores the instrumented classes, so that other tests run at their normal speed. */
  static synchronized void removeInstrumentation() throws InterruptedException {
    if (executor != null) {
      executor.stop();
      executor = null;
    }
  }

  /**
   * Lincheck calls this for every method call, and would instrument a stream or an iterator used
   * here.
   */
  private static boolean hasAnyPrefix(String className, String[] prefixes) {
    for (String prefix : prefixes) {
      if (className.startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }

  private static Actor newActor(String method) throws NoSuchMethodException {
    return new Actor(ModelChecker.class.getMethod(method), List.of());
  }

  public void runFirst() {
    firstOutcome = runAction(scenario.first());
  }

  public void runSecond() {
    secondOutcome = runAction(scenario.second());
  }

  private Object runAction(Callable<?> action) {
    Object outcome;
    try {
      outcome = action.call();
    } catch (Exception | AssertionError e) {
      outcome = e;
    }
    try {
      platform.joinAll();
      return Thread.interrupted() ? new AssertionError("The thread was left interrupted") : outcome;
    } catch (InterruptedException e) {
      return new AssertionError(e);
    }
  }

  @Validate
  public void check() {
    verifyOutcomes();
  }

  private void verifyOutcomes() {
    assertThat(platform.getUncaughtFailures()).isEmpty();
    Stream.of(firstOutcome, secondOutcome)
        .forEach(outcome -> assertThat(outcome).isNotInstanceOf(Error.class));
    scenario.check().accept(firstOutcome, secondOutcome);
  }
}
