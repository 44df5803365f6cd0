package dev.batten.stress;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** Inspects this JVM, and starts child JVMs. */
final class Jvm {
  private static final Pattern HISTOGRAM_LINE = Pattern.compile("\\d+: +(\\d+) +(\\d+) +(\\S+)");

  private Jvm() {}

  /** Returns the command of a JVM with this one's JDK and class path. */
  static ProcessBuilder newProcessBuilder(List<String> arguments) {
    var builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--enable-preview",
            "-cp",
            System.getProperty("java.class.path"));
    builder.command().addAll(arguments);
    return builder;
  }

  /** The objects that survive a full collection: their size, and their number by class name. */
  record Heap(long bytes, Map<String, Long> instanceCounts) {
    long getInstanceCount(String className) {
      return instanceCounts.getOrDefault(className, 0L);
    }
  }

  static Heap measureLiveHeap() throws JMException {
    Object histogram =
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                "gcClassHistogram",
                new Object[] {new String[0]},
                new String[] {String[].class.getName()});
    long bytes = 0;
    var instanceCounts = new HashMap<String, Long>();
    for (Matcher line = HISTOGRAM_LINE.matcher(histogram.toString()); line.find(); ) {
      bytes += Long.parseLong(line.group(2));
      instanceCounts.merge(line.group(3), Long.valueOf(line.group(1)), Long::sum);
    }
    if (!instanceCounts.containsKey(String.class.getName())) {
      throw new IllegalStateException("This JVM's class histogram has an unknown format");
    }
    return new Heap(bytes, instanceCounts);
  }

  /** Writes the stack of every thread, virtual ones too, to a new file. */
  static Path dumpThreads() {
    try {
      Path file = Files.createTempDirectory("batten-hang").resolve("threads.txt");
      ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
          .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
      return file;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String formatStackTrace(Throwable thrown) {
    var text = new StringWriter();
    thrown.printStackTrace(new PrintWriter(text));
    return text.toString();
  }
}
