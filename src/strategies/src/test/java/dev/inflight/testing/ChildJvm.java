package dev.inflight.testing;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a main class in a separate JVM with a 48 MB heap. */
public final class ChildJvm {
    private ChildJvm() {}

    public static List<String> runAndReadOutput(Class<?> mainClass, String... arguments) throws IOException {
        return runAndReadOutput(List.of(), mainClass, arguments);
    }

    public static List<String> runAndReadOutput(List<String> jvmOptions, Class<?> mainClass, String... arguments)
            throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx48m",
                "-cp",
                System.getProperty("java.class.path"),
                mainClass.getName()));
        command.addAll(1, jvmOptions);
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .start()
                .inputReader()
                .lines()
                .toList();
    }
}
