package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttled;
import static dev.inflight.correctness.ScriptedServer.throttledFor;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.correctness.ScriptedServer.Request;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The effects of a throttled response. A test with a {@code shared} parameter runs on a plain pool and on a shared
 * limit.
 */
class ThrottlingTest {
    private final ScriptedServer server = new ScriptedServer();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aThrottledResponseBacksOffAllCallsAndResumesWithSlowStart(boolean shared) {
        server.setScript(request ->
                request.input() == 30 && request.attempt() == 1 ? throttledFor(ofSeconds(5)) : successAfter(10));

        assertThat(server.awaitResult(createPool(shared).map(createInputs(3000), server)))
                .isEqualTo(createInputs(3000));

        long throttleNanos = server.getArrivalTimesOf(30).get(0) + MILLISECOND_NANOS;
        List<Request> later = server.requests.stream()
                .filter(request -> request.arrivalNanos() > throttleNanos)
                .toList();
        assertThat(later.get(0)).isEqualTo(new Request(30, 2, throttleNanos + 5 * SECOND_NANOS, 1));
        assertThat(later.get(1).arrivalNanos()).isEqualTo(later.get(0).arrivalNanos() + 10 * MILLISECOND_NANOS);
        assertThat(later).anyMatch(request -> request.inFlight() == 20);
        assertThat(server.requests).hasSize(3001);
    }

    @Test
    void aThrottledResponseBacksOffOtherCallersOfTheLimit() {
        server.setScript(request -> request.arrivalNanos() == 0 ? throttledFor(ofMinutes(1)) : successAfter(10));
        SharedLimit api = server.createLimitBuilder().inFlight(20).build();
        var throttledCall = api.call(() -> server.apply(-1));
        server.runUntil(SECOND_NANOS);

        server.awaitResult(Strategy.pool(api).forEach(createInputs(5), server));

        assertThat(server.awaitResult(throttledCall)).isEqualTo(-1);
        assertThat(server.getArrivalTimes())
                .filteredOn(time -> time < 60 * SECOND_NANOS)
                .hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLongestRetryAfterApplies(boolean shared) {
        server.setScript(request ->
                request.arrivalNanos() > 0 ? successAfter(10) : throttledFor(ofSeconds(request.input() == 7 ? 9 : 1)));

        server.awaitResult(createPool(shared).forEach(createInputs(40), server));

        assertThat(server.getArrivalTimes()).allMatch(time -> time == 0 || time >= 9 * SECOND_NANOS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLimitFarAboveTheServersLosesNoInput(boolean shared) {
        server.setScript(request -> request.inFlight() > 4 ? throttled() : successAfter(100));

        assertThat(server.awaitResult(createPool(shared, 200).map(createInputs(5000), server)))
                .isEqualTo(createInputs(5000));
        assertThat(server.requests).hasSizeLessThan(7000);
    }

    @ParameterizedTest
    @CsvSource({"false,1,500", "true,1,500", "false,60,60000", "true,60,60000", "false,1,20000", "true,1,20000"})
    void aQuotaWithoutRetryAfterLosesNoInput(boolean shared, int calls, long periodMillis) {
        int[] callsPerPeriod = new int[100_000];
        server.setScript(
                request -> callsPerPeriod[(int) (request.arrivalNanos() / MILLISECOND_NANOS / periodMillis)]++ < calls
                        ? successAfter(20)
                        : throttled());

        assertThat(server.awaitResult(createPool(shared).map(createInputs(500), server)))
                .isEqualTo(createInputs(500));
    }

    @ParameterizedTest
    @CsvSource({"2,500,true", "3,500,false", "2,500,false", "4,500,false", "5,100,false", "2,3000,false", "8,1000,true"
    })
    void jobsOnOneLimitDoNotStarveEachOthersThrottledInputs(int jobCount, long millis, boolean hasRetryAfter) {
        server.serveOneRequestEvery(millis, hasRetryAfter ? throttledFor(ofMillis(millis)) : throttled());
        Strategy pool = createPool(true);

        var runningJobs = createInputs(jobCount).stream()
                .map(job -> pool.map(createInputs(200), server))
                .toList();

        assertThat(runningJobs)
                .allSatisfy(job -> assertThat(server.awaitResult(job)).isEqualTo(createInputs(200)));
    }

    @ParameterizedTest
    @CsvSource({"500,true", "500,false", "3000,false"})
    void singleCallsSucceedUnderAQuota(long millis, boolean hasRetryAfter) {
        server.serveOneRequestEvery(millis, hasRetryAfter ? throttledFor(ofMillis(millis)) : throttled());
        SharedLimit api = server.createLimitBuilder().inFlight(20).build();

        var calls = createInputs(300).stream()
                .map(input -> api.call(() -> server.apply(input)))
                .toList();

        assertThat(calls.stream().map(server::awaitResult)).isEqualTo(createInputs(300));
    }

    @ParameterizedTest
    @CsvSource({"false,-1", "true,-1", "false,0", "true,0", "false,30", "true,30"})
    void aServerThatNeverRecoversFailsTheJob(boolean shared, int retryAfter) {
        server.setScript(request -> retryAfter < 0 ? throttled() : throttledFor(ofSeconds(retryAfter)));

        var job = createPool(shared).retrying(5).mapOutcomes(createInputs(100_000), server);

        assertThat(awaitError(job)).isInstanceOf(ThrottledException.class).hasMessageContaining("served nothing");
        assertThat(server.requests).hasSizeBetween(20 + 18, 20 + 22);
        assertThat(server.clock.getNanos()).isBetween(90 * SECOND_NANOS, 600 * SECOND_NANOS);
        assertThat(job.ledger().join().remaining()).hasSize(100_000);
    }

    @Test
    void aPermanentFailureReachesEveryWaiterAndTheLimitStaysUsable() {
        server.setScript(request -> throttled());
        SharedLimit api = server.createLimitBuilder().inFlight(2).build();
        var calls = createInputs(50).stream()
                .map(input -> api.call(() -> server.apply(input)))
                .toList();

        calls.forEach(call -> assertThat(awaitError(call)).isInstanceOf(ThrottledException.class));

        assertThat(server.requests).hasSizeLessThan(30);
        server.setScript(request -> successAfter(10));
        assertThat(server.awaitResult(Strategy.pool(api).map(createInputs(50), server)))
                .isEqualTo(createInputs(50));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRetryAfterOfADayIsHonoredAndOneOfAWeekFails(boolean shared) {
        server.setScript(request -> request.attempt() == 1 ? throttledFor(ofDays(request.input())) : successAfter(10));

        assertThat(server.awaitResult(createPool(shared).map(List.of(1), server)))
                .containsExactly(1);
        assertThat(awaitError(createPool(shared).map(List.of(7), server))).hasMessageContaining("25 hours");
        assertThat(server.clock.getNanos()).isLessThan(ofHours(25).toNanos());
    }

    @ParameterizedTest
    @CsvSource({"false,1,1", "true,1,1", "false,2,1", "true,2,1", "false,5,3", "true,5,3", "false,30,10", "true,30,10"})
    void permanentlyThrottledInputsFailWithoutAffectingOthers(boolean shared, int count, int stride) {
        Set<Integer> alwaysThrottled =
                IntStream.range(0, count).mapToObj(i -> 3 + i * stride).collect(Collectors.toSet());
        server.setScript(request -> alwaysThrottled.contains(request.input()) ? throttled() : successAfter(10));

        Outcomes<Integer, Integer> outcomes =
                server.awaitResult(createPool(shared).mapOutcomes(createInputs(1000), server));

        assertThat(outcomes.stoppedBy()).isEmpty();
        assertThat(outcomes.failures()).map(Outcome::input).containsExactlyInAnyOrderElementsOf(alwaysThrottled);
        assertThat(alwaysThrottled)
                .allMatch(input -> server.getArrivalTimesOf(input).size() == 12);
    }

    @ParameterizedTest
    @CsvSource({"1,false", "3,false", "8,false", "1,true", "3,true", "8,true"})
    void permanentlyThrottledInputsOfOneJobFailNoOtherJob(int count, boolean adaptive) {
        server.setScript(request -> request.input() < 0 ? throttled() : successAfter(10));
        SharedLimit api = (adaptive ? server.createLimitBuilder().adaptive() : server.createLimitBuilder())
                .inFlight(20)
                .build();
        var throttledCall = api.call(() -> server.apply(-100));
        var alwaysThrottled = Strategy.pool(api)
                .mapOutcomes(IntStream.range(-count, 0).boxed().toList(), server);

        assertThat(server.awaitResult(Strategy.pool(api).map(createInputs(3000), server)))
                .isEqualTo(createInputs(3000));
        assertThat(server.awaitResult(alwaysThrottled).failures()).hasSize(count);
        assertThat(awaitError(throttledCall)).isInstanceOf(ThrottledException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSinglePermanentlyThrottledInputFails(boolean shared) {
        server.setScript(request -> throttledFor(ofSeconds(1)));

        assertThat(awaitError(createPool(shared).map(createInputs(1), server))).isInstanceOf(ThrottledException.class);
        assertThat(server.requests).hasSize(12);
    }

    @ParameterizedTest
    @CsvSource({"false,false", "false,true", "true,false", "true,true"})
    void stopAndCancelEndAThrottleBackoff(boolean shared, boolean cancel) {
        server.setScript(request -> request.input() < 10 ? successAfter(10) : throttledFor(ofHours(1)));
        var job = createPool(shared).forEach(createInputs(30), server);
        server.runUntil(SECOND_NANOS);

        if (cancel) {
            job.cancel(true);
        } else {
            job.stop();
        }

        assertThat(job).isCancelled();
        assertThat(job.ledger().getNow(null).remaining())
                .containsExactlyElementsOf(createInputs(30).subList(10, 30));
        server.runUntil(ofDays(1).toNanos());
        assertThat(server.requests).hasSize(20);
    }

    @Test
    void recognizesAThrownOrWrappedThrottledException() {
        server.setScript(request -> request.attempt() == 1 ? throttled() : successAfter(10));
        boolean[] threw = {false};

        var job = createPool(false).map(createInputs(3), input -> {
            if (!threw[0]) {
                threw[0] = true;
                throw new ThrottledException();
            }
            return server.apply(input).thenApply(value -> value);
        });

        assertThat(server.awaitResult(job)).isEqualTo(createInputs(3));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"EEE, dd MMM yyyy HH:mm:ss 'GMT'", "EEEE, dd-MMM-yy HH:mm:ss 'GMT'", "EEE MMM ppd HH:mm:ss yyyy"
            })
    void retryAfterMayBeADate(String pattern) {
        String date = DateTimeFormatter.ofPattern(pattern, Locale.US)
                .format(ZonedDateTime.now(ZoneOffset.UTC).plusHours(10));

        assertThat(ThrottledException.retryAfter(date).delay().orElseThrow()).isBetween(ofMinutes(590), ofHours(10));
    }

    @ParameterizedTest
    @CsvSource({"120,PT2M", "' 7 ',PT7S", "0,PT0S", "1.5,PT1.5S"})
    void retryAfterMayBeSeconds(String header, Duration delay) {
        assertThat(ThrottledException.retryAfter(header).delay()).contains(delay);
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = {"", "soon", "-5", "Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT"})
    void anInvalidOrPastRetryAfterGivesNoDelay(String header) {
        assertThat(ThrottledException.retryAfter(header).delay()).isEmpty();
    }

    private Throwable awaitError(CompletableFuture<?> job) {
        return server.awaitResult(job.handle((value, error) -> error));
    }

    private Strategy createPool(boolean shared) {
        return createPool(shared, 20);
    }

    private Strategy createPool(boolean shared, int limit) {
        return shared
                ? Strategy.pool(server.createLimitBuilder().inFlight(limit).build())
                : Strategy.pool(limit).timedBy(server.clock);
    }
}
