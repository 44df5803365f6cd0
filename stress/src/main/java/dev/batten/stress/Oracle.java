package dev.batten.stress;

import dev.batten.stress.Outcome.Failure;
import dev.batten.stress.Outcome.Value;
import dev.batten.stress.Step.Access;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Computes a step's expected outcome sequentially, without Batten or threads. */
final class Oracle {
  /** The value of an absent key that is read with {@code find} or {@code findAll}. */
  static final int ABSENT_VALUE = -1;

  private Oracle() {}

  static Outcome evaluate(Step step, int input, int tenant) {
    return switch (step) {
      case Step.Read(var table, var access, int keyCount) ->
          combineOutcomes(
              toIds(input, keyCount).stream()
                  .map(id -> readKey(table, access, id, tenant))
                  .toList());
      case Step.Write _ -> new Value(getWriteResult(toId(input), tenant));
      case Step.Query _ when toId(input) == QueryExecutor.FAILING_ID ->
          new Failure(Set.of(QueryExecutor.FAILING_ID));
      case Step.Query(var nestedSteps) ->
          combineOutcomes(
              Stream.concat(
                      getQueryRows(toId(input)).stream().<Outcome>map(Value::new),
                      nestedSteps.stream().map(nested -> evaluate(nested, input, tenant)))
                  .toList());
      case Step.Refresh(var table) -> evaluate(new Step.Read(table, Access.LOAD, 1), input, tenant);
      case Step.Chain(var first, var second) -> {
        Outcome outcome = evaluate(first, input, tenant);
        yield outcome instanceof Value(int value) ? evaluate(second, value, tenant) : outcome;
      }
      case Step.Parallel(var _, var branches) ->
          combineOutcomes(
              IntStream.range(0, branches.size())
                  .mapToObj(i -> evaluate(branches.get(i), input + i, tenant))
                  .toList());
      case Step.Nested(var body) -> evaluate(body, input, tenant);
      case Step.AsTenant(int otherTenant, var body) -> evaluate(body, input, otherTenant);
      case Step.Sleep(var _, var body) -> evaluate(body, input, tenant);
      case Step.Fail _ -> new Failure(Set.of(input));
      case Step.Recover(var body) ->
          evaluate(body, input, tenant) instanceof Value value ? value : new Value(input);
      case Step.Interrupt _, Step.Timeout _ -> new Value(input);
    };
  }

  /** Returns the key id that a step uses for this input. */
  static int toId(int input) {
    return Math.floorMod(input, Table.KEY_COUNT);
  }

  /** Returns the ids of {@code keyCount} consecutive inputs. */
  static List<Integer> toIds(int input, int keyCount) {
    return IntStream.range(0, keyCount).mapToObj(i -> toId(input + i)).toList();
  }

  /** Returns what a batcher's function returns for an item. */
  static int getWriteResult(int id, int tenant) {
    return 101 * id + tenant;
  }

  /** Returns the zero to three rows that the JDBC query returns for an id, in order. */
  static List<Integer> getQueryRows(int id) {
    return IntStream.range(0, id % 4).mapToObj(index -> 10 * id + index).toList();
  }

  /** Returns a hash that depends on each value, and on their order. */
  static int combineValues(List<Integer> values) {
    return values.hashCode();
  }

  private static Outcome readKey(Table table, Access access, int id, int tenant) {
    boolean optional = access == Access.FIND || access == Access.FIND_ALL;
    if (table.isFailing(id) || (table.isAbsent(id) && !optional)) {
      return new Failure(Set.of(id));
    }
    return new Value(table.isAbsent(id) ? ABSENT_VALUE : table.getValue(id, tenant));
  }

  private static Outcome combineOutcomes(List<Outcome> outcomes) {
    var values = new ArrayList<Integer>();
    var failureCodes = new HashSet<Integer>();
    for (Outcome outcome : outcomes) {
      switch (outcome) {
        case Value(int value) -> values.add(value);
        case Failure(var codes) -> failureCodes.addAll(codes);
      }
    }
    return failureCodes.isEmpty() ? new Value(combineValues(values)) : new Failure(failureCodes);
  }
}
