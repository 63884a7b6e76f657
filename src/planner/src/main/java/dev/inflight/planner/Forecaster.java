package dev.inflight.planner;

import dev.inflight.contender.Contender;
import dev.inflight.simulation.ScheduleModel;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.commons.statistics.descriptive.Mean;
import org.apache.commons.statistics.descriptive.Quantile;

/** Simulates a job on many draws of its delays. */
public final class Forecaster {
    private final UserJob job;
    private final DelaySampler sampler;

    public Forecaster(UserJob job) {
        this.job = job;
        sampler = new DelaySampler(job.latency(), job.callCount());
    }

    /** A peer is simulated as the strategy whose schedule it has. */
    public Forecast forecast(Contender contender) {
        return contender.getSchedule() == Contender.POOL_HEDGED
                ? forecastHedged(false)
                : forecastAtLimit(contender, job.limit(), job.getDrawCount());
    }

    Forecast forecastHedged(boolean cancellingLosers) {
        double delayNanos = (double) job.getHedgeDelay().toNanos();
        int drawCount = job.getDrawCount();
        return summarizeDraws(
                Contender.POOL_HEDGED,
                drawCount,
                draw -> createModel(job.limit(), draw, drawCount)
                        .runHedged(delayNanos, sampler.createSecondDelays(draw), cancellingLosers));
    }

    /** The median over fewer draws than a forecast has, but the same ones at every {@code limit}. */
    double forecastPoolSeconds(int limit) {
        return forecastAtLimit(Contender.POOL, limit, Math.max(1, job.getDrawCount() / 4))
                .medianSeconds();
    }

    private Forecast forecastAtLimit(Contender contender, int limit, int drawCount) {
        return summarizeDraws(
                contender,
                drawCount,
                draw -> createModel(limit, draw, drawCount).run(contender));
    }

    private ScheduleModel createModel(int limit, int draw, int drawCount) {
        return new ScheduleModel(
                job.callCount(), limit, job.pacing().createLimiter(), sampler.createFirstDelays(draw, drawCount));
    }

    private static Forecast summarizeDraws(
            Contender strategy, int drawCount, IntFunction<ScheduleModel.Result> simulateDraw) {
        List<ScheduleModel.Result> results =
                IntStream.range(0, drawCount).parallel().mapToObj(simulateDraw).toList();
        double[] nanos = Quantile.withDefaults()
                .evaluate(
                        results.stream()
                                .mapToDouble(ScheduleModel.Result::makespanNanos)
                                .toArray(),
                        0.5,
                        0.95);
        Mean extraCallRatio = Mean.of(results.stream()
                .mapToDouble(ScheduleModel.Result::extraCallRatio)
                .toArray());
        return new Forecast(strategy, nanos[0] / 1e9, nanos[1] / 1e9, extraCallRatio.getAsDouble());
    }
}
