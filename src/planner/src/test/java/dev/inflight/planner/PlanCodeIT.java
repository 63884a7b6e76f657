package dev.inflight.planner;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.inflight.Strategy;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PlanCodeIT {
    private static final String PROGRAM = """
            import module java.base;
            import dev.inflight.*;
            import dev.inflight.http.HttpOperation;
            import java.net.http.*;
            import java.net.http.HttpResponse.BodyHandlers;

            public class Printed {
                record Input(int number) {}

                final List<Input> inputs = List.of(new Input(1), new Input(2), new Input(3));
                final HttpClient client;
                final URI server;

                public Printed(HttpClient client, URI server) {
                    this.client = client;
                    this.server = server;
                }

                long weight(Input input) { return input.number(); }

                long getActualWeight(Integer result) { return result / 10; }

                long getActualWeight(HttpResponse<String> response) { return response.body().length(); }

                CompletionStage<Integer> call(Input input) {
                    return CompletableFuture.supplyAsync(() -> 10 * input.number());
                }

                HttpRequest createRequest(Input input) {
                    return HttpRequest.newBuilder(server.resolve("/" + input.number())).build();
                }

                public List<CompletableFuture<?>> startJobs() {
                    List<CompletableFuture<?>> jobs = new ArrayList<>();
                    STATEMENTS
                    return jobs;
                }
            }
            """;
    private static final RateLimit RATE = RateLimit.parse("", "90000000/day");
    private static final RateLimit BUDGET = RateLimit.parse("", "5000000000/min");
    private static final List<UserJob> JOBS = Stream.of(
                    Pacing.NONE,
                    new Pacing(RATE, null, 1, 1),
                    new Pacing(null, BUDGET, 2, 2),
                    new Pacing(RATE.withBurst(5), BUDGET, 2, 1))
            .map(pacing -> new UserJob(3, _ -> 0.7, 2, pacing))
            .toList();

    @TempDir
    Path directory;

    @Test
    void theCodeHasTheUsersLimits() {
        Pacing pacing = new Pacing(
                RateLimit.parse("", "10000/day"), RateLimit.parse("", "900/90s").withBurst(60), 3, 3);
        assertThat(PlanCode.generatePool(new UserJob(9, _ -> 5, 20, pacing)).getFirst())
                .contains(".inFlight(20).rate(10_000, Duration.ofDays(1)).budget(900, Duration.ofSeconds(90), 60)");
    }

    @Test
    void everyVariantCompilesAndRuns() throws Exception {
        Stream<List<String>> snippets = JOBS.stream()
                .flatMap(job -> Stream.of(
                        PlanCode.generatePool(job),
                        PlanCode.generateHedged(job, false),
                        PlanCode.generateHedged(job, true)));

        assertThat(runSnippets(snippets, null, null)).hasSize(12).containsOnly(List.of(10, 20, 30));
    }

    @Test
    void everyHttpVariantCompilesAndRetriesAThrottledCall() throws Exception {
        AtomicInteger requestCount = new AtomicInteger();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(requestCount.incrementAndGet() == 1 ? 429 : 200, -1);
            }
        });
        server.start();
        try (HttpClient client = HttpClient.newHttpClient()) {
            URI uri = new URI(
                    "http",
                    null,
                    server.getAddress().getHostString(),
                    server.getAddress().getPort(),
                    null,
                    null,
                    null);
            List<List<?>> results = runSnippets(JOBS.stream().map(PlanCode::generateHttpPool), client, uri);

            assertThat(results)
                    .hasSize(4)
                    .allSatisfy(responses -> assertThat(responses)
                            .map(response -> ((HttpResponse<?>) response).uri().getPath())
                            .containsExactly("/1", "/2", "/3"));
            assertThat(requestCount).hasValue(4 * 3 + 1);
        } finally {
            server.stop(0);
        }
    }

    private List<List<?>> runSnippets(Stream<List<String>> snippets, HttpClient client, URI server) throws Exception {
        compileProgram(snippets.map(lines -> "{" + String.join("\n", lines).replace("Strategy.", "var job = Strategy.")
                        + " jobs.add(job); }")
                .collect(Collectors.joining("\n")));
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {directory.toUri().toURL()}, Strategy.class.getClassLoader())) {
            Class<?> type = loader.loadClass("Printed");
            Object program = type.getConstructor(HttpClient.class, URI.class).newInstance(client, server);
            List<List<?>> results = new ArrayList<>();
            for (Object job : (List<?>) type.getMethod("startJobs").invoke(program)) {
                results.add((List<?>) ((CompletableFuture<?>) job).get(1, TimeUnit.MINUTES));
            }
            return results;
        }
    }

    private void compileProgram(String statements) throws Exception {
        Path source = Files.writeString(directory.resolve("Printed.java"), PROGRAM.replace("STATEMENTS", statements));
        Path library = Path.of(Strategy.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int exitCode = ToolProvider.getSystemJavaCompiler()
                .run(null, errors, errors, "-proc:none", "-cp", library.toString(), source.toString());
        assertThat(exitCode).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }
}
