package dev.inflight.redis;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.inflight.SharedLimit;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the example of the Redis manual page in child JVMs, against an HTTP server that counts. */
class RedisExampleIT extends RedisFixture {
    private static final int EXAMPLE_IN_FLIGHT = 4;

    @TempDir
    Path directory;

    @Test
    void twoProcessesKeepToOneLimit() throws Exception {
        CompletableFuture<Void> bothConnected = new CompletableFuture<>();
        String url = startHttpServer(() -> bothConnected.thenCompose(_ -> api.call(0, 1, Duration.ofMillis(30))));
        List<Process> workers = List.of(startWorker(url), startWorker(url));
        waitUntil(() -> admin.getCommands().pubsubChannels().size() == 2);
        bothConnected.complete(null);

        for (Process worker : workers) {
            assertThat(worker.inputReader().readAllLines()).contains("100 responses");
            assertThat(worker.waitFor()).isZero();
        }
        assertThat(api.getStartCount()).isEqualTo(200);
        assertThat(api.getPeak()).isEqualTo(EXAMPLE_IN_FLIGHT);
    }

    @Test
    void aKilledProcessesPermitsReturnAfterTheDefaultLease() throws Exception {
        Process holder = startWorker(startHttpServer(() -> api.call(0, 1, heldCallsEnd)));
        waitUntil(() -> api.getInFlight() == EXAMPLE_IN_FLIGHT);
        var limit = SharedLimit.builder()
                .inFlight(EXAMPLE_IN_FLIGHT)
                .withStore(connectStore(), "search-api")
                .build();
        var job = startJob(limit, 1, 8, 500);
        assertStartCountStays(EXAMPLE_IN_FLIGHT);
        holder.destroyForcibly().waitFor();
        heldCallsEnd.complete(null);
        waitUntil(() -> api.getStartCount() > EXAMPLE_IN_FLIGHT && api.getInFlight() == EXAMPLE_IN_FLIGHT);
        job.join();

        assertThat(api.getPeak()).isEqualTo(EXAMPLE_IN_FLIGHT);
    }

    @Test
    void aProcessThatWasSuspendedForLongerThanTheTimeoutAsksAgain() throws Exception {
        LoopbackProxy proxy = startProxy(Duration.ZERO);
        Path source = Files.writeString(directory.resolve("Suspended.java"), """
                import dev.inflight.SharedLimit;
                import dev.inflight.redis.RedisLimitStore;

                void main(String[] args) throws Exception {
                    var store = RedisLimitStore.builder().timeout(Duration.ofSeconds(8)).connect(args[0]);
                    var limit = SharedLimit.builder().rate(9, Duration.ofDays(1)).withStore(store, "api").build();
                    while (IO.readln() != null) {
                        IO.println(limit.call(() -> CompletableFuture.completedFuture("started")).join());
                    }
                }
                """);
        Process process = startJava("-cp", System.getProperty("java.class.path"), source.toString(), proxy.getUri());
        process.outputWriter().append('\n').flush();
        assertThat(process.inputReader().lines().anyMatch("started"::equals)).isTrue();
        proxy.setDropsReplies(true);
        process.outputWriter().append('\n').flush();
        waitUntil(() -> proxy.getDroppedReplyCount() > 0);
        sendSignal(process, "STOP");
        proxy.setDropsReplies(false);
        proxy.closeConnections();
        waitForExpiry(Duration.ofSeconds(8));
        sendSignal(process, "CONT");
        process.getOutputStream().close();

        assertThat(process.inputReader().readAllLines()).contains("started");
    }

    @Test
    void aModuleThatRequiresOnlyThisOneRuns() throws Exception {
        Path source = Files.createDirectories(directory.resolve("app")).resolve("Main.java");
        Files.writeString(directory.resolve("module-info.java"), "module app { requires dev.inflight.redis; }");
        Files.writeString(source, """
                package app;

                public class Main {
                    public static void main(String[] args) {
                        try (var store = dev.inflight.redis.RedisLimitStore.connect(args[0])) {
                            var limit = dev.inflight.SharedLimit.builder().inFlight(1).withStore(store, "api").build();
                            IO.println(limit.call(() -> java.util.concurrent.CompletableFuture.completedFuture("started")).join());
                        }
                    }
                }
                """);
        String modulePath = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(
                        entry -> entry.matches(
                                ".*(lettuce|netty|projectreactor|reactive-streams|slf4j|authx).*|.*[/\\\\](classes|inflight[^/]*\\d.jar)"))
                .collect(Collectors.joining(File.pathSeparator));
        Process process = startJava("--module-path", modulePath, source.toString(), server.getUri());

        assertThat(process.inputReader().readAllLines()).contains("started");
    }

    private static void sendSignal(Process process, String name) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    private String startHttpServer(Supplier<CompletableFuture<?>> handleCall) throws Exception {
        HttpServer http = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral(RedisServer.HOST), 0), 0);
        http.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        http.createContext("/", exchange -> {
            handleCall.get().join();
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        http.start();
        closeAfterTest(() -> http.stop(0));
        return "http://" + RedisServer.HOST + ":" + http.getAddress().getPort();
    }

    private Process startWorker(String url) throws Exception {
        Path source = directory.resolve("Worker.java");
        if (Files.notExists(source)) {
            Files.writeString(source, Files.readString(Path.of("README.md")).split("```java\\R|```", -1)[1]);
        }
        return startJava("-cp", System.getProperty("java.class.path"), source.toString(), server.getUri(), url);
    }

    private Process startJava(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:TieredStopAtLevel=1"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        closeAfterTest(process::destroyForcibly);
        return process;
    }
}
