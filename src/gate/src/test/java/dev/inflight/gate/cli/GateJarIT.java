package dev.inflight.gate.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.result.JmhResults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code ab} from the standalone jar, on a real JMH jar. */
@Timeout(180)
class GateJarIT {
    private static final Path GATE_JAR = Path.of(System.getProperty("gate.jar"));
    private static final String QUICK_OPTIONS = " -f 2 -wi 0 -i 1 -bm ss --threshold 1e300";

    /** Each fork appends the value that it received to a file. */
    private static final String SOURCE = """
            package example;

            import java.nio.file.*;
            import org.openjdk.jmh.annotations.*;

            @State(Scope.Benchmark)
            public class Split {
                @Param({"a\\tb", "a\\r\\nb"})
                public String text;

                @Benchmark
                public void split() throws Exception {
                    Files.writeString(
                            Path.of("values"), text + "|", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
                }
            }
            """;

    @TempDir
    static Path directory;

    @BeforeAll
    static void buildBenchmarkJar() throws IOException {
        String source =
                Files.writeString(directory.resolve("Split.java"), SOURCE).toString();
        String classes = Files.createDirectory(directory.resolve("classes")).toString();
        runTool("javac", "-proc:full", "-cp", System.getProperty("java.class.path"), "-d", classes, source);
        // The gate's jar contains JMH.
        Files.copy(GATE_JAR, directory.resolve("jmh.jar"));
        String manifest = Files.writeString(directory.resolve("manifest"), "Class-Path: jmh.jar\n")
                .toString();
        runTool("jar", "cfm", directory.resolve("split.jar").toString(), manifest, "-C", classes, ".");
        // The same entries with other timestamps.
        String rebuilt = directory.resolve("rebuilt.jar").toString();
        runTool("jar", "-c", "-f", rebuilt, "-m", manifest, "--date=2020-01-01T00:00:00Z", "-C", classes, ".");
    }

    @Test
    void everyForkReceivesTheControlCharactersOfItsParameter() throws Exception {
        assertThat(runGate("ab split.jar rebuilt.jar --out both" + QUICK_OPTIONS))
                .contains("Passed: 2 unchanged", "the two jars have identical contents");

        assertThat(Files.readString(directory.resolve("values")).split("\\|")).containsOnly("a\tb", "a\r\nb");
        assertThat(JmhResults.read(directory.resolve("both/new.json")).rows())
                .hasSize(2)
                .allMatch(row -> row.primary().forkMeans().size() == 2);
    }

    @Test
    void everyRowIsAddedWithoutABase() throws Exception {
        assertThat(runGate("ab - split.jar --out added" + QUICK_OPTIONS))
                .contains("Passed: 2 added", "nothing was compared");
    }

    private static void runTool(String name, String... arguments) {
        assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
                .isZero();
    }

    /** Expects the exit code 0, and returns the output. */
    private static String runGate(String arguments) throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(List.of(java, "-Djmh.ignoreLock=true", "-jar", GATE_JAR.toString()));
        command.addAll(List.of(arguments.split(" ")));
        Path log = directory.resolve("output");
        int exitCode = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start()
                .waitFor();
        String output = Files.readString(log);
        assertThat(exitCode).as(output).isZero();
        return output;
    }
}
