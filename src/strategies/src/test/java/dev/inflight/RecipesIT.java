package dev.inflight;

import static org.assertj.core.api.Assertions.assertThat;
import static org.reactivestreams.FlowAdapters.toFlowPublisher;
import static org.reactivestreams.FlowAdapters.toPublisher;

import dev.inflight.http.HttpOperation;
import dev.inflight.testing.ManualOperation;
import dev.inflight.testing.TestServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.reactivex.rxjava3.core.Flowable;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The examples of the library's manual, run against a loopback server. */
class RecipesIT {
    private static final int CALL_COUNT = 60;
    private static final Reply OK = new Reply(200, 1);
    private static final Reply SLOW = new Reply(200, 100);
    private static final Reply THROTTLED = new Reply(429, 0);
    private static final Reply SERVER_ERROR = new Reply(500, 0);
    private static final Reply NO_RESPONSE = new Reply(200, Duration.ofHours(1).toMillis());

    private record Reply(int status, long delayMillis) {}

    private static final ScopedValue<String> TENANT = ScopedValue.newInstance();
    private static final ThreadLocal<String> REQUEST_ID = new ThreadLocal<>();

    private final List<String> contexts = new CopyOnWriteArrayList<>();
    private final HttpClient client = TestServer.CLIENT;
    private final List<URI> sent = new CopyOnWriteArrayList<>();
    private final List<Long> arrivalNanos = new CopyOnWriteArrayList<>();
    private final TestServer server = new TestServer();
    private List<URI> urls;

    @BeforeEach
    void setUpServer() {
        urls = ManualOperation.createInputs(CALL_COUNT).stream()
                .map(server::getUri)
                .toList();
        setFirstAttemptReply(input -> OK);
    }

    @AfterEach
    void stopServer() {
        server.close();
    }

    @Test
    void everyExampleInTheManualIsInThisFile() throws IOException {
        String source = removeWhitespace(Files.readString(Path.of("src/test/java/dev/inflight/RecipesIT.java")));
        Stream<String> examples = Pattern.compile("(?s)```java\\R(.*?)```")
                .matcher(Files.readString(Path.of("README.md")))
                .results()
                .map(block -> block.group(1));
        assertThat(examples).hasSizeGreaterThan(10).allMatch(example -> source.contains(removeWhitespace(example)));
    }

    @Test
    void mapsWithAPool() {
        CompletableFuture<List<String>> pages = Strategy.pool(20).map(urls, url -> fetch(url));

        assertThat(pages.join()).isEqualTo(getExpectedBodies());
        assertThat(server.counter.getPeak()).isLessThanOrEqualTo(20);
    }

    @Test
    void collectsEveryOutcome() {
        setFirstAttemptReply(input -> input % 20 == 7 ? SERVER_ERROR : OK);

        Outcomes<URI, String> outcomes =
                Strategy.pool(20).mapOutcomes(urls, url -> fetch(url), 100).join();
        List<URI> toRetry = outcomes.failures().stream().map(Outcome::input).toList();

        assertThat(toRetry).containsExactly(urls.get(7), urls.get(27), urls.get(47));
        assertThat(outcomes.all()).filteredOn(Outcome::succeeded).hasSize(CALL_COUNT - 3);
    }

    @Test
    void reportsOutcomesInCompletionOrder() {
        setFirstAttemptReply(input -> input == 7 ? SERVER_ERROR : OK);

        BitSet done = new BitSet();
        Strategy.pool(20)
                .forEachOutcome(
                        urls, url -> fetch(url), outcome -> done.set((int) outcome.index(), outcome.succeeded()))
                .join();

        assertThat(done.cardinality()).isEqualTo(CALL_COUNT - 1);
        assertThat(done.nextClearBit(0)).isEqualTo(7);
    }

    @Test
    void makesSingleCalls() throws Exception {
        URI url = urls.getFirst();

        SharedLimit api = SharedLimit.of(20);
        CompletableFuture<String> urgent = api.withPriority(1).call(() -> fetch(url));
        String page = api.withMaxWait(Duration.ofSeconds(2)).callBlocking(() -> blockingFetch(url));

        assertThat(page).isEqualTo("0");
        assertThat(urgent.join()).isEqualTo("0");
        assertThat(server.counter.getPeak()).isLessThanOrEqualTo(20);
    }

    @Test
    void deliversResultsInInputOrder() {
        setFirstAttemptReply(input -> input == 0 ? SLOW : OK);
        List<String> lines = new ArrayList<>();

        Strategy.pool(20)
                .forEachInOrder(urls, url -> fetch(url), 400, page -> lines.add(page))
                .join();

        assertThat(lines).isEqualTo(getExpectedBodies());
    }

    @Test
    void replacesFlatMapSequentialInReactor() {
        Flux<URI> flux = Flux.fromIterable(urls);

        Flux<String> before = flux.flatMapSequential(url -> Mono.fromFuture(() -> fetch(url)), 20);
        Flux<String> after = flux.transform(
                in -> toPublisher(Strategy.pool(20).transformInOrder(toFlowPublisher(in), url -> fetch(url), 400)));

        assertThat(after.toIterable()).containsExactlyElementsOf(getExpectedBodies());
        assertThat(before.toIterable()).containsExactlyElementsOf(getExpectedBodies());
        assertThat(server.counter.getPeak()).isLessThanOrEqualTo(20);
    }

    @Test
    void replacesConcatMapEagerInRxJava() {
        Flowable<URI> flowable = Flowable.fromIterable(urls);

        Flowable<String> before = flowable.concatMapEager(url -> Flowable.fromCompletionStage(fetch(url)), 20, 1);
        Flowable<String> after = flowable.compose(
                in -> toPublisher(Strategy.pool(20).transformInOrder(toFlowPublisher(in), url -> fetch(url), 400)));

        assertThat(after.blockingIterable()).containsExactlyElementsOf(getExpectedBodies());
        assertThat(before.blockingIterable()).containsExactlyElementsOf(getExpectedBodies());
        assertThat(server.counter.getPeak()).isLessThanOrEqualTo(20);
    }

    @Test
    void keepsARateAndABudget() {
        // The rate limits the first half to one call per 10 ms, and the budget limits the second to one per 20 ms.
        Map<URI, Long> sizes = createSizes(input -> input < CALL_COUNT / 2 ? 1 : 200);
        fetch(urls.get(0)).join();
        arrivalNanos.clear();
        long startNanos = System.nanoTime();

        SharedLimit api = SharedLimit.builder()
                .inFlight(20)
                .rate(100, Duration.ofSeconds(1))
                .budget(600_000, Duration.ofMinutes(1))
                .build();
        CompletableFuture<List<String>> pages =
                Strategy.pool(api).weighing((URI url) -> sizes.get(url)).map(urls, url -> fetch(url));

        assertThat(pages.join()).isEqualTo(getExpectedBodies());
        arrivalNanos.sort(null);
        // Lower bounds only, which a slow machine cannot break.
        for (int call = 0; call < CALL_COUNT; call++) {
            long earliestMillis = 10L * call + 10L * Math.max(0, call - CALL_COUNT / 2 - 2);
            assertThat(Duration.ofNanos(arrivalNanos.get(call) - startNanos))
                    .isGreaterThanOrEqualTo(Duration.ofMillis(earliestMillis));
        }
    }

    @Test
    void adaptsToAnUnknownLimit() {
        setFirstAttemptReply(input -> input == 40 ? THROTTLED : OK);

        SharedLimit api = SharedLimit.adaptive();
        CompletableFuture<List<String>> pages = Strategy.pool(api).map(urls, url -> fetch(url));

        assertThat(pages.join()).isEqualTo(getExpectedBodies());
        assertThat(server.getAttemptCount(40)).isEqualTo(2);
    }

    @Test
    void retriesAndATimeoutLoseNoResult() {
        setFirstAttemptReply(input -> switch (input) {
            case 3 -> THROTTLED;
            case 6 -> SERVER_ERROR;
            case 9 -> NO_RESPONSE;
            default -> OK;
        });

        Strategy resilient = Strategy.pool(20)
                .timeout(Duration.ofSeconds(2))
                .withRetryPolicy(RetryPolicy.ofAttempts(3).withBackoff(Duration.ofMillis(200), Duration.ofSeconds(30)));

        assertThat(resilient.map(urls, url -> fetch(url)).join()).isEqualTo(getExpectedBodies());
        assertThat(List.of(3, 6, 9)).allMatch(input -> server.getAttemptCount(input) > 1);
    }

    @Test
    void keepsALimitPerHost() {
        CompletableFuture<List<String>> pages =
                Strategy.pool(50).perKey(URI::getHost, 4).map(urls, url -> fetch(url));

        assertThat(pages.join()).isEqualTo(getExpectedBodies());
        assertThat(server.counter.getPeak()).isLessThanOrEqualTo(4);
        assertThat(sent).isEqualTo(urls);
    }

    @Test
    void runsABlockingSdk() {
        CompletableFuture<List<String>> pages = Strategy.pool(20).map(urls, Blocking.of(url -> blockingFetch(url)));

        assertThat(pages.join()).isEqualTo(getExpectedBodies());
        assertThat(server.counter.getPeak()).isLessThanOrEqualTo(20);
    }

    @Test
    void hedgesASlowCall() {
        // The first input is the oldest, so it gets the first of the few second attempts.
        setFirstAttemptReply(input -> input == 0 ? NO_RESPONSE : OK);

        Strategy hedged = Strategy.poolHedged(20, Duration.ofMillis(300));

        assertThat(hedged.map(urls, url -> fetch(url)).join()).isEqualTo(getExpectedBodies());
        assertThat(server.getAttemptCount(0)).isEqualTo(2);
    }

    @Test
    void startsLongestFirst() {
        Map<URI, Long> sizes = createSizes(input -> input * 7 % CALL_COUNT);

        CompletableFuture<List<String>> pages =
                Strategy.poolLongestFirst(20, (URI url) -> sizes.get(url)).map(urls, url -> fetch(url));

        assertThat(pages.join()).isEqualTo(getExpectedBodies());
        assertThat(sent).hasSize(CALL_COUNT).map(url -> -sizes.get(url)).isSorted();
    }

    @Test
    void bindsTheStatisticsToMicrometer() {
        setFirstAttemptReply(input -> input == 7 ? THROTTLED : OK);
        MeterRegistry registry = new SimpleMeterRegistry();
        SharedLimit api = SharedLimit.of(2);

        registry.gauge("api.in.flight", api, limit -> limit.getStats().inFlight());
        registry.gauge("api.waiting", api, limit -> limit.getStats().waiting());
        registry.more()
                .counter(
                        "api.throttled",
                        Tags.empty(),
                        api,
                        limit -> limit.getStats().throttled());

        Strategy.pool(api).forEach(urls, url -> fetch(url)).join();
        var pending =
                Stream.generate(() -> api.call(CompletableFuture::new)).limit(5).toList();
        assertThat(registry.get("api.throttled").functionCounter().count()).isOne();
        assertThat(registry.get("api.in.flight").gauge().value()).isEqualTo(2);
        assertThat(registry.get("api.waiting").gauge().value()).isEqualTo(3);
        assertThat(pending).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void crawlsEachPageOnce() {
        List<URI> roots = List.of(urls.get(0));

        KeyedLimit<String> hosts =
                SharedLimit.builder().rate(200, Duration.ofSeconds(1)).buildPerKey();
        Set<URI> seen = new HashSet<>(roots);
        Strategy.pool(50)
                .perKey(URI::getHost, hosts)
                .forEachRecursively(
                        roots,
                        url -> fetch(url),
                        page -> findLinks(page).stream().filter(seen::add).toList())
                .join();

        assertThat(sent).containsExactlyInAnyOrderElementsOf(urls);
    }

    @Test
    void carriesScopedAndThreadLocalContext() {
        REQUEST_ID.set("request");
        ScopedValue.where(TENANT, "tenant").run(() -> {
            String requestId = REQUEST_ID.get();
            Strategy strategy = Strategy.pool(20).withScopedValues(TENANT);
            CompletableFuture<List<String>> pages = strategy.map(urls, Blocking.of(url -> {
                REQUEST_ID.set(requestId);
                try {
                    return blockingFetch(url);
                } finally {
                    REQUEST_ID.remove();
                }
            }));

            assertThat(pages.join()).isEqualTo(getExpectedBodies());
        });
        REQUEST_ID.remove();

        assertThat(contexts).hasSize(CALL_COUNT).containsOnly("tenant request");
    }

    @Test
    void sendsHttpRequests() {
        setFirstAttemptReply(input -> input == 3 ? THROTTLED : input == 6 ? SERVER_ERROR : OK);

        var send = HttpOperation.create(
                client, (URI url) -> HttpRequest.newBuilder(url).build(), BodyHandlers.ofString());
        var responses = Strategy.pool(SharedLimit.adaptive()).retrying(3).map(urls, send);

        assertThat(responses.join()).map(HttpResponse::body).isEqualTo(getExpectedBodies());
    }

    @Test
    void refundsAnOverestimatedWeight() {
        // Without refunds, only five calls a day would fit.
        SharedLimit api = SharedLimit.builder().budget(5000, Duration.ofDays(1)).build();

        CompletableFuture<List<String>> pages = Strategy.pool(api)
                .weighing((URI url) -> 1000)
                .map(urls, Operations.withActualWeight(url -> fetch(url), (String page) -> page.length()));

        assertThat(pages.join()).isEqualTo(getExpectedBodies());
    }

    @Test
    void classifiesAnSdksExceptions() {
        setFirstAttemptReply(input -> switch (input) {
            case 3 -> new Reply(503, 0);
            case 6 -> SERVER_ERROR;
            case 9 -> new Reply(401, 0);
            default -> OK;
        });

        var send = Operations.withClassifier(
                Blocking.of((URI url) -> blockingFetch(url)),
                error -> error instanceof SdkException e
                        ? Classification.ofHttp(e.status, e.headers)
                        : Classification.retryable());

        var outcomes = Strategy.pool(20).retrying(3).mapOutcomes(urls, send).join();
        assertThat(outcomes.failures()).singleElement().satisfies(failure -> {
            assertThat(failure.input()).isEqualTo(urls.get(9));
            assertThat(failure.error()).containsInstanceOf(SdkException.class);
        });
        assertThat(Stream.of(3, 6, 9).map(server::getAttemptCount)).containsExactly(2, 2, 1);
    }

    @Test
    void gathersAStream() {
        List<String> pages = urls.stream()
                .gather(Strategy.pool(20).toGatherer(url -> fetch(url), 400))
                .toList();

        assertThat(pages).isEqualTo(getExpectedBodies());
    }

    @Test
    void skipsWhatACheckpointHas(@TempDir Path directory) {
        Path checkpoint = directory.resolve("job.checkpoint");

        Writer writer = new StringWriter();

        for (int run = 0; run < 2; run++) {
            StrategyFor<URI> resumable =
                    Strategy.pool(20).withCheckpoint(checkpoint, (URI url) -> url.toString(), writer::flush);
            resumable
                    .forEachInOrder(urls, url -> fetch(url), 400, page -> write(writer, page))
                    .join();
        }

        assertThat(sent).isEqualTo(urls);
        assertThat(writer.toString().lines()).isEqualTo(getExpectedBodies());
    }

    /** Each page links to the next and to two others, so most links are duplicates. */
    private List<URI> findLinks(String page) {
        int index = Integer.parseInt(page);
        return Stream.of(index + 1, 2 * index, index / 2)
                .map(link -> urls.get(link % CALL_COUNT))
                .toList();
    }

    private CompletableFuture<String> fetch(URI url) {
        sent.add(url);
        return client.sendAsync(HttpRequest.newBuilder(url).build(), BodyHandlers.ofString())
                .thenCompose(response -> switch (response.statusCode()) {
                    case 200 -> CompletableFuture.completedFuture(response.body());
                    case 429 ->
                        throw ThrottledException.retryAfter(
                                response.headers().firstValue("Retry-After").orElse(null));
                    default -> CompletableFuture.failedFuture(new IOException("HTTP " + response.statusCode()));
                });
    }

    private String blockingFetch(URI url) throws Exception {
        contexts.add(TENANT.orElse("unbound") + " " + REQUEST_ID.get());
        var response = client.send(HttpRequest.newBuilder(url).build(), BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new SdkException(response);
        }
        return response.body();
    }

    private static final class SdkException extends Exception {
        final int status;
        final Map<String, List<String>> headers;

        SdkException(HttpResponse<?> response) {
            status = response.statusCode();
            headers = response.headers().map();
        }
    }

    private static void write(Writer writer, String line) {
        try {
            writer.write(line + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Map<URI, Long> createSizes(IntToLongFunction size) {
        return ManualOperation.createInputs(CALL_COUNT).stream()
                .collect(Collectors.toMap(urls::get, size::applyAsLong));
    }

    private void setFirstAttemptReply(IntFunction<Reply> getReply) {
        server.setScript((input, attempt) -> {
            arrivalNanos.add(System.nanoTime());
            Reply reply = attempt == 1 ? getReply.apply(input) : OK;
            Thread.sleep(reply.delayMillis());
            Map<String, String> headers = reply.status() == 429 ? Map.of("Retry-After", "1") : Map.of();
            return TestServer.Response.of(reply.status(), headers, String.valueOf(input));
        });
    }

    private static List<String> getExpectedBodies() {
        return ManualOperation.createInputs(CALL_COUNT).stream()
                .map(String::valueOf)
                .toList();
    }

    private static String removeWhitespace(String code) {
        return code.replaceAll("\\s", "");
    }
}
