package dev.batten.stress;

import dev.batten.stress.Program.Schedule;
import dev.batten.stress.Step.Access;
import dev.batten.stress.Step.Spawn;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Generates a program from a seed, deterministically. */
final class Generator {
  private static final List<Table> TABLES = List.of(Table.values());
  private static final List<Access> ACCESSES = List.of(Access.values());
  private static final List<Spawn> SPAWNS = List.of(Spawn.values());

  private final SplittableRandom random;
  private final Schedule schedule;
  private final Identity identity;

  private Generator(long seed) {
    random = new SplittableRandom(seed);
    schedule = nextElement(List.of(Schedule.values()));
    identity = nextElement(List.of(Identity.values()));
  }

  /**
   * Returns the seed's program. Its size doubles with each trailing zero bit of the seed, so that
   * consecutive seeds give mostly small programs, and multiples of 32 only large ones.
   */
  static Program generateProgram(long seed) {
    var generator = new Generator(seed);
    int size = (int) Long.lowestOneBit(seed | 64);
    return new Program(seed, generator.schedule, generator.identity, generator.nextStep(size));
  }

  private Step nextStep(int size) {
    if (size <= 1) {
      return nextLeaf();
    }
    return switch (random.nextInt(17)) {
      case 0, 1, 2 -> new Step.Chain(nextStep(size / 2), nextStep(size / 2));
      case 3 -> new Step.Nested(nextStep(size - 1));
      case 4 ->
          identity == Identity.UNDECLARED
              ? nextParallel(size)
              : new Step.AsTenant(1 + random.nextInt(3), nextStep(size - 1));
      case 5 -> new Step.Sleep(nextDuration(), nextStep(size - 1));
      case 6 -> new Step.Recover(nextStep(size));
      case 7 -> new Step.Interrupt(nextDuration(), nextStep(size - 1));
      case 8 -> new Step.Timeout(nextDuration(), nextStep(size - 1));
      case 9 -> new Step.Query(List.of(nextStep(size - 1)));
      default -> nextParallel(size);
    };
  }

  private Step nextLeaf() {
    return switch (random.nextInt(40)) {
      case 0 -> new Step.Fail(random.nextBoolean());
      case 1, 2 -> new Step.Refresh(nextElement(TABLES));
      case 3, 4, 5, 6 -> new Step.Write(random.nextBoolean());
      case 7, 8, 9, 10 -> new Step.Query(List.of());
      default -> new Step.Read(nextElement(TABLES), nextElement(ACCESSES), 1 + random.nextInt(3));
    };
  }

  private Step nextParallel(int size) {
    int branchCount = Math.min(size, 2 + random.nextInt(4));
    var branches = new ArrayList<Step>();
    for (int i = 0; i < branchCount; i++) {
      branches.add(nextStep(size / branchCount));
    }
    // The runtime detects StructuredTaskScope.join only by polling from the timer.
    boolean usesTimer = schedule == Schedule.GRACE || schedule == Schedule.SHORT_WINDOW;
    return new Step.Parallel(nextElement(usesTimer ? SPAWNS : SPAWNS.subList(0, 2)), branches);
  }

  /** Returns a power of two from 1 to 2,048 microseconds. */
  private Duration nextDuration() {
    return Duration.of(1L << random.nextInt(12), ChronoUnit.MICROS);
  }

  private <T> T nextElement(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
