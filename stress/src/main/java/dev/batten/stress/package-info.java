/**
 * Random programs and the soak that runs them. {@link dev.batten.stress.Generator} turns a seed
 * into a {@link dev.batten.stress.Program}; {@link dev.batten.stress.Oracle} computes its expected
 * outcome; {@link dev.batten.stress.ProgramExecutor} runs it on Batten.
 */
@NullMarked
package dev.batten.stress;

import org.jspecify.annotations.NullMarked;
