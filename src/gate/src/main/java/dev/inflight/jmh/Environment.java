package dev.inflight.jmh;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The machine and the JDK of a run. */
public final class Environment {
    private static final Pattern JDK_VERSION = Pattern.compile("java\\.runtime\\.version = (\\S+)");
    private static final Pattern CPU_MODEL = Pattern.compile("(?m)^model name\\s*: (.*)");

    private Environment() {}

    /** The JDK is that of the forks: JMH's {@code -jvm}, or else the executable {@code java}, or else this one. */
    public static Map<String, String> describeMachine(JmhArguments arguments, @Nullable String java)
            throws IOException {
        String jvm = arguments.options().getJvm().orElse(java);
        Map<String, String> properties = new LinkedHashMap<>();
        OffsetDateTime now = OffsetDateTime.now(ZoneOffset.UTC).truncatedTo(ChronoUnit.SECONDS);
        properties.put("date", now.toLocalDate().toString());
        properties.put("time", DateTimeFormatter.ISO_TIME.format(now));
        properties.put("cpu", readCpuModel());
        properties.put("cores", String.valueOf(Runtime.getRuntime().availableProcessors()));
        properties.put("os", System.getProperty("os.name") + " " + System.getProperty("os.arch"));
        properties.put("jdk", jvm == null ? Runtime.version().toString() : readJdkVersion(jvm));
        return properties;
    }

    private static String readJdkVersion(String jvm) {
        try {
            Matcher version = JDK_VERSION.matcher(runCommand(jvm, "-XshowSettings:properties", "-version"));
            if (version.find()) {
                return version.group(1);
            }
            throw new IOException("the output has no java.runtime.version");
        } catch (IOException e) {
            throw new IllegalArgumentException("-jvm or --java must be a java executable, but was '" + jvm + "'", e);
        }
    }

    private static String readCpuModel() throws IOException {
        Path cpuInfo = Path.of("/proc/cpuinfo");
        if (Files.isReadable(cpuInfo)) {
            Matcher model = CPU_MODEL.matcher(Files.readString(cpuInfo));
            return model.find() ? model.group(1) : "unknown";
        }
        if (System.getProperty("os.name").startsWith("Mac")) {
            return runCommand("/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string")
                    .strip();
        }
        return Objects.requireNonNullElse(System.getenv("PROCESSOR_IDENTIFIER"), "unknown");
    }

    private static String runCommand(String... command) throws IOException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        process.getOutputStream().close();
        try (InputStream out = process.getInputStream()) {
            return new String(out.readAllBytes(), Charset.defaultCharset());
        }
    }
}
