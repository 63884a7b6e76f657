package dev.inflight.suite;

import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/**
 * A value that a benchmark records beside its score. A profiler reports it, because {@code @AuxCounters} would sum
 * peaks and ratios over iterations.
 *
 * @param name the key in the JSON's {@code secondaryMetrics}
 * @param heading the column heading
 * @param phrase the cell's text beside a bar, with {@code {}} for the value
 */
public record SecondaryMetric(String name, String unit, AggregationPolicy policy, String heading, String phrase) {
    private static final String RATIO_UNIT = "x";
    private static final Map<SecondaryMetric, DoubleSummaryStatistics> ITERATION_SAMPLES = new LinkedHashMap<>();

    /** A mean ratio, which tables round to the precision of its confidence interval. */
    public static SecondaryMetric ofRatio(String name, String heading, String phrase) {
        return ofMean(name, RATIO_UNIT, heading, phrase);
    }

    public static SecondaryMetric ofMean(String name, String unit, String heading, String phrase) {
        return new SecondaryMetric(name, unit, AggregationPolicy.AVG, heading, phrase);
    }

    public static SecondaryMetric ofMaximum(String name, String unit, String heading, String phrase) {
        return new SecondaryMetric(name, unit, AggregationPolicy.MAX, heading, phrase);
    }

    public boolean isRatio() {
        return unit.equals(RATIO_UNIT);
    }

    /** Adds a sample to the current iteration. It takes a lock, so call it from a {@code @TearDown} method. */
    public void recordValue(double value) {
        synchronized (ITERATION_SAMPLES) {
            ITERATION_SAMPLES
                    .computeIfAbsent(this, _ -> new DoubleSummaryStatistics())
                    .accept(value);
        }
    }

    private ScalarResult toResult(DoubleSummaryStatistics samples) {
        return new ScalarResult(
                name, policy == AggregationPolicy.MAX ? samples.getMax() : samples.getAverage(), unit, policy);
    }

    /** Reports each iteration's samples to JMH. */
    public static final class Profiler implements InternalProfiler {
        @Override
        public String getDescription() {
            return "The secondary metrics of inflight's benchmarks";
        }

        @Override
        public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
            synchronized (ITERATION_SAMPLES) {
                ITERATION_SAMPLES.clear();
            }
        }

        @Override
        public List<ScalarResult> afterIteration(
                BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
            synchronized (ITERATION_SAMPLES) {
                return ITERATION_SAMPLES.entrySet().stream()
                        .map(samples -> samples.getKey().toResult(samples.getValue()))
                        .toList();
            }
        }
    }
}
