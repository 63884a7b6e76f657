package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.pushback.Limiter;
import dev.inflight.pushback.Scenario;
import dev.inflight.pushback.Score;
import dev.inflight.pushback.ServerModel;
import dev.inflight.pushback.Sizing;
import dev.inflight.pushback.Trial;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.suite.SecondaryMetric;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Ids;
import dev.inflight.workload.Threads;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/**
 * How well does each limiter do on a server that throttles? Expect a configured limiter at the best
 * time, the adaptive one a little behind on every server, and each of the others far behind on some. Each invocation is
 * one whole job on the real timer, by a limiter that starts knowing nothing.
 *
 * <pre>java -jar target/benchmarks.jar PushbackBenchmark -p server=shifting -p contender=adaptive,aimdTuned</pre>
 */
@SuppressWarnings("NullAway.Init") // JMH's fixtures set the fields.
public class PushbackBenchmark extends AverageTimeBenchmark {
    private static final SecondaryMetric PERCENT_THROTTLED =
            SecondaryMetric.ofMean("percentRefused", "%", "% throttled", "{}% throttled");
    private static final SecondaryMetric LATENCY_OVER_UNLOADED =
            SecondaryMetric.ofRatio("latencyOverUnloaded", "latency over unloaded", "{}× the idle latency");

    public static final Duration CALL = Duration.ofMillis(4);

    /** Makes 200 Retry-Afters last as long as 500 round trips. */
    private static final Duration SECOND = Duration.ofMillis(10);

    private static final int WARM_UP_CALLS = 10_000;
    /** How many times the best time a poor limiter may need. */
    private static final int TIMEOUT_FACTOR = 200;

    @Param("cap40")
    public String server;

    @Param("adaptive")
    public String contender;

    /** The job's best time, in calls one after another. */
    @Param("500")
    public int roundTrips;

    private Limiter limiter;
    private Sizing sizing;
    private Scenario scenario;
    private ScheduledExecutorService timer;
    private long bestNanos;
    private Score score;
    private Watchdog watchdog;

    public static BenchmarkDescriptor describe() {
        return new BenchmarkDescriptor(PushbackBenchmark.class, "Throttling servers")
                .withDescription("Each row is one job on a server that throttles, queues or slows down under load. A"
                        + " configured limiter is given the server's true limits, and the others are not. A tuned one has"
                        + " one setting for all servers, found by a search. Over best is the time divided by the least"
                        + " that the server allows, and the idle latency is that of a server without load: "
                        + CALL.toMillis() + " ms, or one round trip.")
                .withSectionIndex(8)
                .withValues("server", Ids.listAll(ServerModel.class))
                .withContenders(Limiter.class)
                .withValidator("roundTrips", ParameterValidator.countUpTo(10_000))
                .withParameterFormat("roundTrips", count -> count + " round trips")
                .withParameterFormat("server", PushbackBenchmark::formatServer)
                .withRecommended("adaptive", "known")
                .withMetrics(TIME_OVER_BEST, PERCENT_THROTTLED, LATENCY_OVER_UNLOADED)
                .withJobSeconds(row -> 1.1e-3 * CALL.toMillis() * row.getIntParam("roundTrips"))
                .withRows(
                        Preset.SMOKE,
                        over("roundTrips", 25)
                                .and("server", "bucket100")
                                .and(
                                        "contender",
                                        "adaptive",
                                        "known",
                                        "aimd",
                                        "resilience4jTold",
                                        "bucket4jTold",
                                        "failsafeTold"))
                .withRows(Preset.DEFAULT, over("server", "bucket100").and("contender", "adaptive", "known"))
                .withRows(
                        Preset.FULL,
                        over("server", "cap40", "bucket100", "workers8").and("contender", "adaptive", "known"),
                        over("server", "bucket100")
                                .and("contender", "resilience4jTold", "bucket4jTold", "failsafeTold"),
                        over("server", "cap40").and("contender", "aimdTuned"))
                .withRowsByName(over("contender", "adaptive", "known"));
    }

    @Setup(Level.Trial)
    public void open() {
        limiter = Ids.get(Limiter.class, contender);
        sizing = Sizing.ofRoundTrips(roundTrips, CALL, SECOND);
        ServerModel model = Ids.get(ServerModel.class, server);
        scenario = model.createScenario(sizing, Delays.SEED);
        bestNanos = scenario.computeBestNanos();
        timer = Threads.createTimer();
        // A timed job mostly waits, so the code is warmed on the simulated clock.
        Scenario warmUpScenario = model.createScenario(Sizing.ofRoundTrips(20, CALL, SECOND), Delays.SEED);
        for (int calls = 0;
                calls < Math.min(WARM_UP_CALLS, scenario.inputs().size());
                calls += warmUpScenario.inputs().size()) {
            Trial.simulate(limiter, warmUpScenario, 1);
        }
    }

    @Setup(Level.Invocation)
    public void prepare() {
        watchdog = Watchdog.start(Duration.ofNanos(bestNanos).multipliedBy(TIMEOUT_FACTOR));
    }

    /** The server's time starts with the job, so the limiter is built in the timed part. */
    @Benchmark
    public void job() throws Exception {
        score = Trial.open(limiter, scenario, sizing, timer).run().get();
    }

    @TearDown(Level.Invocation)
    public void finish() {
        watchdog.close();
        if (score.lostRatio() > 0) {
            throw new IllegalStateException("the server never answered " + 100 * score.lostRatio() + "% of the inputs");
        }
        TIME_OVER_BEST.recordValue(score.getTimeOver(bestNanos));
        PERCENT_THROTTLED.recordValue(100 * score.throttledRatio());
        LATENCY_OVER_UNLOADED.recordValue(score.latencyOverUnloaded());
    }

    @TearDown(Level.Trial)
    public void close() {
        timer.shutdownNow();
    }

    private static String formatServer(String id) {
        String description = Ids.find(ServerModel.class, id)
                .map(model -> " (" + model.getDescription() + ")")
                .orElse("");
        return "server " + id + description;
    }
}
