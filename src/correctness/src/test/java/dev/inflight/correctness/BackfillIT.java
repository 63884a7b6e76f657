package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Strategy;
import dev.inflight.testing.Await;
import dev.inflight.workload.LoopbackServer;
import dev.inflight.workload.LoopbackServer.Reply;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A user's backfill program, compiled against the library alone and run in a separate JVM. */
class BackfillIT {
    private static final int LIMIT = 20;
    private static final int FLAKY_INPUT = 3;
    private static final int FAILING_INPUT = 5;
    private static final int THROTTLED_INPUT = 7;

    @TempDir
    static Path classDirectory;

    @TempDir
    Path directory;

    private Process child;

    @BeforeAll
    static void compileProgram() throws Exception {
        String source = Files.readString(Path.of("src/test/resources/Backfill.java.txt"));
        String program = Files.writeString(classDirectory.resolve("Backfill.java"), source)
                .toString();
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, "-cp", getLibraryPath(), program))
                .isZero();
    }

    @AfterEach
    void destroyChild() {
        if (child != null) {
            child.destroyForcibly();
        }
    }

    @ParameterizedTest
    @CsvSource({"INT, 130", "KILL, 137"})
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs signals and GNU env")
    void aRerunAfterASignalLosesNothingAndRepeatsAtMostTwiceTheLimit(String signal, int exitCode) throws Exception {
        int inputCount = 250;
        try (Nginx nginx = new Nginx(directory, "limit_req zone=rate burst=20 nodelay")) {
            writeUrls(inputCount, nginx::getUri);

            // A build that runs in the background ignores SIGINT, and a child would inherit that.
            startBackfill("env", "--default-signal=INT");
            Await.waitUntil("nginx serves requests", () -> countLines("access.log") >= 3 * LIMIT);
            assertThat(new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + child.pid())
                            .start()
                            .waitFor())
                    .isZero();
            assertThat(child.waitFor()).isEqualTo(exitCode);
            assertThat(countLines("checkpoint")).isLessThan(inputCount);

            assertThat(startBackfill().waitFor()).isZero();
            assertThat(directory.resolve("output")).content().contains(inputCount + " succeeded, 0 failed");
            List<Nginx.Request> requests = nginx.readAccessLog();
            assertThat(requests.stream()
                            .filter(request -> request.status() == 204)
                            .map(Nginx.Request::input))
                    .containsAll(createInputs(inputCount));
            // Includes the requests that the signal aborted, which reached the backend too.
            assertThat(requests.stream().filter(request -> request.status() != 429))
                    .hasSizeLessThanOrEqualTo(inputCount + 2 * LIMIT);
        }
    }

    @Test
    void aRerunRequestsOnlyWhatFailed() throws Exception {
        Map<Integer, Integer> attemptCounts = new ConcurrentHashMap<>();
        Set<Integer> failingInputs = ConcurrentHashMap.newKeySet();
        failingInputs.add(FAILING_INPUT);
        try (LoopbackServer server = new LoopbackServer(LIMIT)) {
            server.serve(input -> {
                boolean firstAttempt = attemptCounts.merge(input, 1, Integer::sum) == 1;
                if (failingInputs.contains(input) || (firstAttempt && input == FLAKY_INPUT)) {
                    return new Reply(500, 0);
                }
                return new Reply(firstAttempt && input == THROTTLED_INPUT ? 429 : 200, 0);
            });
            writeUrls(20, server::getUri);

            assertThat(startBackfill().waitFor()).isOne();
            assertThat(directory.resolve("output"))
                    .content()
                    .contains(server.getUri(FAILING_INPUT) + " failed", "status 500", "19 succeeded, 1 failed");

            failingInputs.clear();
            attemptCounts.clear();
            assertThat(startBackfill().waitFor()).isZero();
            assertThat(attemptCounts).isEqualTo(Map.of(FAILING_INPUT, 1));
        }
    }

    private void writeUrls(int inputCount, Function<Integer, URI> getUri) throws IOException {
        String urls =
                createInputs(inputCount).stream().map(getUri).map(URI::toString).collect(Collectors.joining(" \r\n"));
        Files.writeString(directory.resolve("urls"), urls + "\r\n\r\n");
    }

    private long countLines(String fileName) {
        try {
            return Files.readAllLines(directory.resolve(fileName)).size();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private Process startBackfill(String... commandPrefix) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(commandPrefix);
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = getLibraryPath() + File.pathSeparator + classDirectory;
        builder.command().addAll(List.of(java, "-cp", classPath, "Backfill", "urls", "checkpoint"));
        child = builder.directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("output").toFile())
                .start();
        return child;
    }

    private static String getLibraryPath() throws Exception {
        return Path.of(Strategy.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString();
    }
}
