package dev.batten.benchmarks;

import static java.util.stream.Collectors.joining;

import com.sun.management.OperatingSystemMXBean;
import dev.batten.benchmarks.model.BenchmarkCase;
import dev.batten.benchmarks.model.Prerequisite;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Prepares and describes the machine and the programs that a run uses. */
final class Environment {
  private Environment() {}

  /** Prepares the prerequisites of {@code cases}, and lists the hardware and software versions. */
  static String prepare(List<BenchmarkCase> cases) throws Exception {
    var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    List<String> parts = new ArrayList<>();
    parts.add(system.getAvailableProcessors() + " cores of " + getProcessorName());
    parts.add(Math.round(system.getTotalMemorySize() / 0x1p30) + " GB");
    parts.add(system.getName());
    parts.add("JDK " + Runtime.version());
    for (Prerequisite prerequisite :
        cases.stream()
            .flatMap(each -> each.measurement().getPrerequisite().stream())
            .distinct()
            .toList()) {
      parts.add(prerequisite.prepare());
    }
    return parts.stream().distinct().collect(joining(", "));
  }

  /** Returns the processor's model on Linux, and its architecture elsewhere. */
  private static String getProcessorName() throws IOException {
    Path cpuInfo = Path.of("/proc/cpuinfo");
    var model =
        Pattern.compile("model name\\s*: (.+)")
            .matcher(Files.isReadable(cpuInfo) ? Files.readString(cpuInfo) : "");
    return model.find() ? model.group(1) : System.getProperty("os.arch");
  }
}
