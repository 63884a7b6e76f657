package dev.inflight.correctness;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.inflight.SharedLimit;
import dev.inflight.ThrottledException;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.logging.Logger;
import java.util.stream.Collectors;

/** A scripted server on the simulated clock. It logs every request, and ignores cancellation. */
final class ScriptedServer implements Function<Integer, CompletableFuture<Integer>> {
    static final long MILLISECOND_NANOS = Duration.ofMillis(1).toNanos();
    static final long SECOND_NANOS = 1000 * MILLISECOND_NANOS;

    /** Held in a field, since the log manager forgets the settings of a logger that has been collected. */
    private static final Logger LOGGER = Logger.getLogger("dev.inflight");

    static {
        // Simulated pauses would fill the console.
        LOGGER.setUseParentHandlers(false);
    }

    /** Attempts count from 1, and {@code inFlight} includes this request. */
    record Request(int input, int attempt, long arrivalNanos, int inFlight) {}

    record Response(long nanos, Throwable error) {}

    /** An error status, as an SDK would throw it. {@link SimulatedHttpClient} turns it into a response. */
    static final class HttpError extends RuntimeException {
        final int status;
        final Map<String, List<String>> headers;
        final String body;

        HttpError(int status, Map<String, List<String>> headers, String body) {
            super("status " + status, null, false, false);
            this.status = status;
            this.headers = headers;
            this.body = body;
        }
    }

    final SimulatedClock clock = new SimulatedClock();
    final List<Request> requests = new ArrayList<>();

    private final Map<Integer, Integer> attemptCounts = new HashMap<>();
    private final Map<Request, Long> endNanos = new HashMap<>();
    private Function<Request, Response> script = request -> successAfter(10);
    private int inFlight;

    static Response successAfter(long millis) {
        return new Response(millis * MILLISECOND_NANOS, null);
    }

    static Response serverError() {
        return new Response(10 * MILLISECOND_NANOS, new IllegalStateException("HTTP 500"));
    }

    static Response httpError(int status, long millis) {
        return new Response(millis * MILLISECOND_NANOS, new HttpError(status, Map.of(), ""));
    }

    static Response httpError(int status, Duration retryAfter) {
        var headers = Map.of("Retry-After", List.of(String.valueOf(retryAfter.toSeconds())));
        return new Response(MILLISECOND_NANOS, new HttpError(status, headers, ""));
    }

    static Response httpError(int status, String body) {
        return new Response(MILLISECOND_NANOS, new HttpError(status, Map.of(), body));
    }

    static Response throttled() {
        return new Response(MILLISECOND_NANOS, new ThrottledException());
    }

    static Response throttledFor(Duration delay) {
        return new Response(MILLISECOND_NANOS, new ThrottledException(delay));
    }

    /** Serves one request every {@code millis}, and sends {@code throttledResponse} for the others. */
    void serveOneRequestEvery(long millis, Response throttledResponse) {
        long[] nextAllowedNanos = {0};
        setScript(request -> {
            if (request.arrivalNanos() < nextAllowedNanos[0]) {
                return throttledResponse;
            }
            nextAllowedNanos[0] = request.arrivalNanos() + millis * MILLISECOND_NANOS;
            return successAfter(20);
        });
    }

    void setScript(Function<Request, Response> script) {
        this.script = script;
    }

    SharedLimit.Builder createLimitBuilder() {
        return SharedLimit.builder().timedBy(clock);
    }

    @Override
    public CompletableFuture<Integer> apply(Integer input) {
        Request request = new Request(input, attemptCounts.merge(input, 1, Integer::sum), clock.getNanos(), ++inFlight);
        requests.add(request);
        Response response = script.apply(request);
        endNanos.put(request, request.arrivalNanos() + response.nanos());
        CompletableFuture<Integer> stage = new CompletableFuture<>();
        scheduleAt(request.arrivalNanos() + response.nanos(), () -> {
            inFlight--;
            if (response.error() == null) {
                stage.complete(input);
            } else {
                stage.completeExceptionally(response.error());
            }
        });
        return stage;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void scheduleAt(long nanos, Runnable task) {
        clock.schedule(task, nanos - clock.getNanos(), NANOSECONDS);
    }

    <V> V awaitResult(CompletableFuture<V> job) {
        clock.runUntilDone(job);
        return job.join();
    }

    void runUntil(long nanos) {
        CompletableFuture<Void> reached = new CompletableFuture<>();
        scheduleAt(nanos, () -> reached.complete(null));
        clock.runUntilDone(reached);
    }

    /** Fails {@code future} after {@code timeout}, as {@code orTimeout} does in real time. */
    void setDeadline(CompletableFuture<?> future, Duration timeout) {
        scheduleAt(clock.getNanos() + timeout.toNanos(), () -> future.completeExceptionally(new TimeoutException()));
    }

    List<Integer> getInputs() {
        return requests.stream().map(Request::input).toList();
    }

    List<Long> getArrivalTimes() {
        return requests.stream().map(Request::arrivalNanos).toList();
    }

    List<Long> getArrivalTimesOf(int input) {
        return requests.stream()
                .filter(request -> request.input() == input)
                .map(Request::arrivalNanos)
                .toList();
    }

    List<Long> getArrivalIntervals() {
        return getArrivalIntervals(getArrivalTimes());
    }

    static List<Long> getArrivalIntervals(List<Long> times) {
        List<Long> intervals = new ArrayList<>();
        for (int i = 1; i < times.size(); i++) {
            intervals.add(times.get(i) - times.get(i - 1));
        }
        return intervals;
    }

    int getPeak() {
        return requests.stream().mapToInt(Request::inFlight).max().orElse(0);
    }

    /** Returns the maximum number of concurrent requests with the same key. */
    int getPeakPerKey(Function<Integer, ?> getKey) {
        int peak = 0;
        for (List<Request> keyRequests : requests.stream()
                .collect(Collectors.groupingBy(request -> getKey.apply(request.input())))
                .values()) {
            List<Request> concurrent = new ArrayList<>();
            for (Request request : keyRequests) {
                concurrent.removeIf(earlier -> endNanos.get(earlier) <= request.arrivalNanos());
                concurrent.add(request);
                peak = Math.max(peak, concurrent.size());
            }
        }
        return peak;
    }

    /** Returns the maximum total weight in any closed interval of length {@code period}. */
    long getMaxWindowWeight(Duration period, ToLongFunction<Integer> weight) {
        long maxWeight = 0;
        long windowWeight = 0;
        int firstIndex = 0;
        for (Request request : requests) {
            windowWeight += weight.applyAsLong(request.input());
            while (requests.get(firstIndex).arrivalNanos() < request.arrivalNanos() - period.toNanos()) {
                windowWeight -= weight.applyAsLong(requests.get(firstIndex++).input());
            }
            maxWeight = Math.max(maxWeight, windowWeight);
        }
        return maxWeight;
    }

    long getMaxWindowWeight(Duration period) {
        return getMaxWindowWeight(period, input -> 1);
    }
}
