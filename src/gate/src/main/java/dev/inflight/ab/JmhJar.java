package dev.inflight.ab;

import dev.inflight.jmh.MachineLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** A jar of benchmarks, driven through JMH's command line alone. */
final class JmhJar {
    private static final Duration LIST_TIMEOUT = Duration.ofMinutes(1);
    private static final String JMH_MAIN = "org.openjdk.jmh.Main";
    /** Takes JMH's options, and adds the presets that this suite's benchmarks need. */
    private static final String SUITE_MAIN = "dev.inflight.cli.Main";

    private final Path jar;
    private final Map<String, Long> checksumsByEntry = new HashMap<>();
    private final List<String> launcher = new ArrayList<>();

    /** Another main class may ignore its arguments or do anything else, so JMH's own is called instead. */
    JmhJar(String java, Path jar, List<String> jarOptions) {
        this.jar = jar;
        if (!Files.isRegularFile(jar)) {
            throw new IllegalArgumentException(jar + ": no such file");
        }
        String main;
        try (JarFile file = new JarFile(jar.toFile())) {
            Manifest manifest = Objects.requireNonNullElseGet(file.getManifest(), Manifest::new);
            main = manifest.getMainAttributes().getValue(Attributes.Name.MAIN_CLASS);
            file.stream().forEach(entry -> checksumsByEntry.put(entry.getName(), entry.getCrc()));
        } catch (IOException e) {
            throw new IllegalArgumentException(jar + ": not a jar (" + e.getMessage() + ")", e);
        }
        checksumsByEntry.keySet().removeIf(name -> name.endsWith("/pom.properties"));
        launcher.addAll(List.of(java, "-D" + MachineLock.IGNORE_LOCK + "=true"));
        launcher.addAll(
                SUITE_MAIN.equals(main) || JMH_MAIN.equals(main)
                        ? List.of("-jar", jar.toString())
                        : List.of("-cp", jar.toString(), JMH_MAIN));
        launcher.addAll(jarOptions);
    }

    /** Ignores timestamps and Maven's dated {@code pom.properties}, which differ between two builds of one source. */
    boolean hasSameContents(JmhJar other) {
        return checksumsByEntry.equals(other.checksumsByEntry);
    }

    List<String> listBenchmarks(List<String> arguments) throws IOException, InterruptedException {
        JmhLog log = launch(arguments, List.of("-l"), LIST_TIMEOUT);
        List<String> lines = log.lines().stream().map(String::strip).toList();
        if (!lines.contains("Benchmarks:")) {
            throw new IllegalArgumentException(
                    jar + " does not list its benchmarks as a JMH jar does: " + log.getFailureReason());
        }
        return lines.stream()
                .skip(lines.indexOf("Benchmarks:") + 1L)
                .filter(line -> line.matches("\\S+\\.\\S+"))
                .distinct()
                .toList();
    }

    /** Runs one fork of each row that the arguments select. */
    JmhLog runFork(List<String> arguments, Path json, Duration timeout) throws IOException, InterruptedException {
        List<String> forkOptions =
                List.of("-f", "1", "-foe", "false", "-v", "NORMAL", "-rf", "json", "-rff", json.toString());
        return launch(arguments, forkOptions, timeout);
    }

    @Override
    public String toString() {
        return jar.toString();
    }

    private JmhLog launch(List<String> arguments, List<String> extraArguments, Duration timeout)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(arguments);
        command.addAll(extraArguments);
        return JmhProcess.run(command, () -> timeout);
    }
}
