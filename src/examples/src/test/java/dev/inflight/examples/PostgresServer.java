package dev.inflight.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A new PostgreSQL cluster on loopback. Without PostgreSQL the test is skipped, or fails if {@code CI} is set. */
final class PostgresServer implements AutoCloseable {
    /** PostgreSQL refuses to run as root. */
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

    private final Path executable = findPgCtl();
    private final Path directory;
    private final int port;

    PostgresServer(Path directory) throws IOException {
        this.directory = directory;
        if (IS_ROOT) {
            var users = directory.getFileSystem().getUserPrincipalLookupService();
            Files.setOwner(directory, users.lookupPrincipalByName("nobody"));
        }
        try (var unusedSocket = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            port = unusedSocket.getLocalPort();
        }
        runPgCtl("init", "-o", "--no-sync --no-locale --encoding=UTF8 --auth=trust --username=test");
        runPgCtl("start", "-l", "server.log", "-o", "-F -h 127.0.0.1 -k '' -p " + port);
    }

    String getUrl() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=test";
    }

    @Override
    public void close() throws IOException {
        runPgCtl("stop", "-m", "immediate");
    }

    private void runPgCtl(String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        if (IS_ROOT) {
            command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"));
        }
        command.addAll(List.of(executable.toString(), "-D", "data"));
        command.addAll(List.of(arguments));
        Path outputFile = directory.resolve("pg_ctl.log");
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(outputFile.toFile())
                .start();
        assertThat(process.onExit().join().exitValue())
                .as(Files.readString(outputFile))
                .isZero();
    }

    /** Debian installs it in /usr/lib/postgresql/VERSION/bin, which is not on the PATH. */
    private static Path findPgCtl() {
        Stream<Path> debianDirectories = Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
                .flatMap(Stream::of)
                .map(version -> version.toPath().resolve("bin"));
        Optional<Path> executable = Stream.concat(
                        debianDirectories,
                        Stream.of(System.getenv("PATH").split(File.pathSeparator))
                                .map(Path::of))
                .map(directory -> directory.resolve("pg_ctl"))
                .filter(Files::isExecutable)
                .findFirst();
        String message = "pg_ctl is neither in /usr/lib/postgresql nor on PATH";
        assumeTrue(executable.isPresent() || System.getenv("CI") != null, message);
        return executable.orElseThrow(() -> new AssertionError(message + ", and CI is set"));
    }
}
