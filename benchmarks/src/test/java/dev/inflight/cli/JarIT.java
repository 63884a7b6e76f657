package dev.inflight.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.jmh.CpuCalibration;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.openjdk.jmh.util.ListStatistics;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** The packaged jar, in a directory of its own and with a JMH lock of its own. */
@Timeout(300)
class JarIT {
    private static final Path JAR = Path.of(System.getProperty("benchmarks.jar"));
    private static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
    private static final String POOL = "StrategyBenchmark.pool$ -p operations=8 -p limit=4 ";

    @TempDir
    Path directory;

    @Test
    void aRunPrintsItsRankingAndLeavesJsonARecordAndAReport() throws Exception {
        Invocation run = runJar(
                "StrategyBenchmark.(pool|allAtOnce)$ --preset smoke -p operations=8 -p limit=2,4 -f 2 -i 2 -v SILENT");

        assertThat(run.exitCode()).isZero();
        assertThat(run.out()).contains("limit 2", "limit 4", "over ideal", "breaks the limit");
        assertThat(run.err()
                        .lines()
                        .filter(line -> line.startsWith("["))
                        .map(line -> line.replaceFirst(".*, fork ", "")))
                .as("in rounds")
                .containsExactly("1", "1", "1", "1", "2", "2", "2", "2");
        new ObjectMapper()
                .readTree(directory.resolve("results/latest.json").toFile())
                .forEach(JarIT::assertJoinedAsJmhWould);
        JmhResults results = JmhResults.read(directory.resolve("results/latest.json"));
        assertThat(results.rows())
                .as("peaks are not summed over iterations or forks")
                .extracting(row -> row.findMetric("peakInFlight").orElseThrow().score())
                .allMatch(peak -> peak <= 8)
                .contains(2.0, 4.0);
        assertThat(results.getEnvironment()).containsKeys("cpu", "cores", "os", "jdk", "commit", "reactor");
        assertThat(directory.resolve("results/latest.json")).content().doesNotContain(System.getProperty("java.home"));
        assertThat(directory.resolve("results/latest.html")).content().contains("The answer");
    }

    @Test
    void aRunOfManyForksRecordsHowFastItsMachineWas() throws Exception {
        assertThat(runJar(POOL + "--preset smoke -p distribution=constant -f 33 -rff out.json")
                        .exitCode())
                .isZero();
        assertThat(CpuCalibration.findNanos(JmhResults.read(directory.resolve("out.json"))))
                .isPresent();
    }

    @Test
    void aRunWithABudgetRecordsHowManyForksItKept() throws Exception {
        assertThat(runJar(POOL + "--preset smoke --budget 6s -rff out.json").exitCode())
                .isZero();

        JmhResults results = JmhResults.read(directory.resolve("out.json"));
        assertThat(results.getEnvironment().get("forks-kept"))
                .startsWith(results.rows().getFirst().primary().forkMeans().size() + " of ");
    }

    @Test
    void aRowThatDoesNotFitTheBudgetIsNamed() throws Exception {
        Invocation run = runJar(POOL + "--preset smoke --budget 0s -rff out.json");

        assertThat(run.exitCode()).isOne();
        assertThat(run.err()).containsPattern("StrategyBenchmark pool .* not started within --budget");
    }

    @Test
    void otherFormatsAndProfilersWorkAsInJmh() throws Exception {
        Invocation run =
                runJar(POOL + "--preset smoke -bm sample -prof gc -prof stack -rf csv -rff new/directory/out.csv");

        assertThat(run.out()).contains("gc.alloc.rate.norm", "Thread state");
        assertThat(directory.resolve("new/directory/out.csv")).content().startsWith("\"Benchmark\"");
        assertThat(runJar("compare new/directory/out.json new/directory").exitCode())
                .isZero();
    }

    @Test
    void aFailingBenchmarkIsNamedAndTheOthersAreKept() throws Exception {
        Invocation run =
                runJar("Overhead --preset smoke -p contender=pool -p completion=complete -p operations=1000000,10"
                        + " -jvmArgsAppend -Xmx16m -rff out.json");

        assertThat(run.exitCode()).isOne();
        assertThat(run.err())
                .contains("operations=1000000 failed: Java heap space")
                .doesNotContain("\tat ");
        assertThat(JmhResults.read(directory.resolve("out.json")).rows()).hasSize(1);
        assertThat(runJar("compare out.json out.json --allow-missing").exitCode())
                .isOne();
    }

    @Test
    void afterAKillTheFinishedRowsSurviveAndNothingPassesForARun() throws Exception {
        Files.writeString(directory.resolve("out.json"), "an older run");
        Process process = startJar("StrategyBenchmark --preset smoke -f 9 -rff out.json -v SILENT");
        while (!Files.readString(directory.resolve("err")).contains("[2/")) {
            assertThat(process.isAlive()).isTrue();
            Thread.sleep(10);
        }
        Files.move(directory.resolve("err"), directory.resolve("first.err"));
        Invocation second = runJar(POOL + "--preset smoke -rff out.json");
        assertThat(second.exitCode()).as("a second run into the same file").isEqualTo(2);
        assertThat(second.err()).hasLineCount(1).contains("out.json");
        process.destroy();
        process.waitFor();

        assertThat(JmhResults.read(directory.resolve("out.partial.json")).rows())
                .isNotEmpty();
        assertThat(directory.resolve("out.json.previous")).hasContent("an older run");
        assertThat(runJar("compare out.partial.json out.partial.json").exitCode())
                .isOne();
        assertThat(runJar("compare out.partial.json out.json").exitCode()).isEqualTo(2);
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aRowThatFailsInALaterRoundHasNoResult() throws Exception {
        Path jvm = Files.writeString(directory.resolve("jvm"), """
                #!/bin/sh
                case "$*" in *ForkedMain*) echo >>forks; [ $(wc -l <forks) -eq 3 ] && exit 1;; esac
                exec '%s' "$@"
                """.formatted(JAVA));
        assertThat(jvm.toFile().setExecutable(true)).isTrue();
        Invocation run = runJar("StrategyBenchmark.(pool|window)$ -p operations=8 --preset smoke -f 3 -jvm " + jvm);

        assertThat(run.exitCode()).isOne();
        assertThat(run.err()).contains("FAILED StrategyBenchmark pool");
        assertThat(JmhResults.read(directory.resolve("results/latest.json")).rows())
                .singleElement()
                .satisfies(row -> {
                    assertThat(row.key().getMethod()).isEqualTo("window");
                    assertThat(row.primary().forkMeans()).hasSize(3);
                });
    }

    @Test
    void shardsAreComparedAsADirectory() throws Exception {
        for (int shard = 1; shard <= 3; shard++) {
            String line = POOL + "-p distribution=constant,uniform --preset smoke --shard %d/3 -rff all/%<d.json";
            assertThat(runJar(line.formatted(shard)).exitCode()).isZero();
        }
        assertThat(runJar("compare all all").out()).startsWith("Passed: 2 unchanged");
    }

    @Test
    void abRunsAnyJmhJarsAndKeepsWhatCompareJudgesAlike() throws Exception {
        writeJar("plain.jar", "org.openjdk.jmh.Main");
        Invocation ab = runJar("ab plain.jar plain.jar " + POOL
                + "-p distribution=constant,uniform -f 2 -wi 0 -i 1 -r 10ms" + " --threshold 1e300 --format json");

        assertThat(ab.exitCode()).isZero();
        for (String variant : List.of("base", "new")) {
            List<Row> rows = JmhResults.read(directory.resolve("results/ab/" + variant + ".json"))
                    .rows();
            assertThat(rows)
                    .hasSize(2)
                    .allMatch(row -> row.primary().forkMeans().size() == 2);
        }
        // Only ab sees the jars.
        assertThat(ab.out()).contains("identical contents");
        assertThat(runJar("compare results/ab/base.json results/ab/new.json --threshold 1e300 --format json")
                        .out())
                .isEqualTo(ab.out().replaceFirst("\\[ \"the two jars .*\" ]", "[ ]"));
    }

    @Test
    void abNamesTheValueThatFailsAndKeepsTheOthersWhateverTheMainClassAndTheLog() throws Exception {
        writeJar("own.jar", "a.MainThatIsNotJmh");
        writeJar("plain.jar", "org.openjdk.jmh.Main");
        Invocation ab = runJar("ab own.jar plain.jar " + POOL
                + "-p distribution=unknown,constant -wi 0 -i 1 -r 10ms --budget 1ms -v SILENT -o log.txt");

        assertThat(ab.exitCode()).isOne();
        assertThat(ab.out()).containsPattern("In NEW, \\S+StrategyBenchmark.pool distribution=unknown.* failed: .+");
        for (String variant : List.of("base", "new")) {
            assertThat(JmhResults.read(directory.resolve("results/ab/" + variant + ".json"))
                            .rows())
                    .extracting(row -> row.key().params().get("distribution"))
                    .containsExactly("constant");
        }
        assertThat(directory.resolve("log.txt")).content().contains("# Fork: 1 of 1");
    }

    private static void assertJoinedAsJmhWould(JsonNode row) {
        JsonNode time = row.path("primaryMetric");
        ListStatistics iterations = new ListStatistics();
        time.path("rawData").forEach(fork -> fork.forEach(iteration -> iterations.addValue(iteration.asDouble())));
        assertThat(row.path("forks").asInt())
                .isEqualTo(time.path("rawData").size())
                .isEqualTo(2);
        assertThat(time.path("score").asDouble()).isCloseTo(iterations.getMean(), within(1e-9));
        assertThat(time.path("scoreError").asDouble()).isCloseTo(iterations.getMeanErrorAt(0.999), within(1e-9));
        assertThat(time.at("/scorePercentiles/100.0").asDouble()).isEqualTo(iterations.getMax());
    }

    /** Our benchmarks behind another main class. */
    private void writeJar(String name, String mainClass) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, mainClass);
        manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, JAR.toUri().toString());
        new JarOutputStream(Files.newOutputStream(directory.resolve(name)), manifest).close();
    }

    private Invocation runJar(String arguments) throws IOException, InterruptedException {
        int exitCode = startJar(arguments).waitFor();
        return new Invocation(
                exitCode, Files.readString(directory.resolve("out")), Files.readString(directory.resolve("err")));
    }

    private Process startJar(String arguments) throws IOException {
        List<String> command =
                new ArrayList<>(List.of(JAVA.toString(), "-Djava.io.tmpdir=" + directory, "-jar", JAR.toString()));
        command.addAll(List.of(arguments.split(" +")));
        return new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectOutput(directory.resolve("out").toFile())
                .redirectError(directory.resolve("err").toFile())
                .start();
    }
}
