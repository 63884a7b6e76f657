package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.planner.Forecaster;
import dev.inflight.planner.Pacing;
import dev.inflight.planner.UserJob;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.Preset;
import dev.inflight.suite.SecondaryMetric;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Operation;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Does {@code plan} predict the real timer? Expect {@code timeOverPlan} within 5% of 1. Every job has a new draw of
 * the delays, which can be 10% from the predicted median, so each fork averages several.
 *
 * <pre>java -jar target/benchmarks.jar PlanBenchmark</pre>
 */
@Warmup(iterations = 0)
@Measurement(iterations = 4, time = 100, timeUnit = TimeUnit.MILLISECONDS)
public class PlanBenchmark extends ContenderJob {
    public static final SecondaryMetric TIME_OVER_PLAN =
            SecondaryMetric.ofRatio("timeOverPlan", "over plan", "{}× the plan");

    @Param({"pool", "window", "batches"})
    public String contender;

    private long seed = 1_000_000;
    private double predictedSeconds;

    @Override
    Delays drawDelays() {
        return Delays.draw(latency, operations, seed);
    }

    @Override
    void openResources() {
        predictedSeconds = new Forecaster(new UserJob(operations, latency, limit, Pacing.NONE))
                .forecast(subject)
                .medianSeconds();
    }

    @Override
    Operation createOperation() {
        delays = Delays.draw(latency, operations, seed++);
        return super.createOperation();
    }

    @Override
    void verifyJob() {
        super.verifyJob();
        TIME_OVER_PLAN.recordValue(elapsedNanos / 1e9 / predictedSeconds);
    }

    public static BenchmarkDescriptor describe() {
        Sweep longJob = over("operations", 2000);
        return createDescriptor(PlanBenchmark.class, "Prediction")
                .withDescription("This checks the plan command against the real timer. Over plan is the measured time"
                        + " divided by the predicted time.")
                .withSectionIndex(7)
                .withSetupSeconds(0.3)
                .withMetrics(TIME_OVER_PLAN, PEAK_IN_FLIGHT)
                .withRows(Preset.FULL, over("operations", 1000).and("contender", "pool", "window"))
                .withRowsByName(longJob);
    }
}
