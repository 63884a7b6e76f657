package dev.inflight.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** An example in its own JVM. It inherits no environment, so no SDK finds a real endpoint, proxy or credential. */
final class ExampleProcess implements AutoCloseable {
    static final int SIGKILL_EXIT_CODE = 137;
    static final int SIGTERM_EXIT_CODE = 143;

    private final Path outputFile;
    private final Process process;

    ExampleProcess(Path directory, Map<String, String> environment, Class<?> mainClass, List<String> arguments)
            throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Duser.home=" + directory,
                "-Djava.io.tmpdir=" + directory,
                "-DtimeoutSeconds=10",
                "-cp",
                System.getProperty("java.class.path"),
                mainClass.getName()));
        command.addAll(arguments);
        outputFile = Files.createTempFile(directory, mainClass.getSimpleName(), ".log");
        var builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        process = builder.redirectErrorStream(true)
                .redirectOutput(outputFile.toFile())
                .start();
    }

    String readOutput() {
        try {
            return new String(Files.readAllBytes(outputFile), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void assertExitCode(int expected) throws InterruptedException {
        assertThat(process.waitFor()).as(this::readOutput).isEqualTo(expected);
    }

    /** Fails with the process's output if it exits first. */
    void waitUntil(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            assertThat(process.isAlive()).as(this::readOutput).isTrue();
            Thread.sleep(20);
        }
    }

    void sendSigterm() {
        process.destroy();
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
