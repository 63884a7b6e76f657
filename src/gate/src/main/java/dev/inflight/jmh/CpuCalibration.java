package dev.inflight.jmh;

import dev.inflight.result.JmhResults;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;
import org.apache.commons.statistics.descriptive.GeometricMean;
import org.apache.commons.statistics.descriptive.Median;

/**
 * Times a fixed arithmetic loop between forks, to tell how fast the machine was during a run. Changing the
 * loop requires a new {@link #ENVIRONMENT_KEY}, or old and new samples would be compared.
 */
public final class CpuCalibration {
    private static final String ENVIRONMENT_KEY = "yardstick-ns";
    private static final int WARMUP_SAMPLE_COUNT = 3;
    /** One sample can be off by 25%, so the mean of a few could mask a slowdown. */
    private static final int MIN_SAMPLE_COUNT = 30;

    private final DoubleSupplier sampler;
    private final List<Double> samples = new ArrayList<>();

    public CpuCalibration() {
        this(new ArithmeticLoop());
    }

    CpuCalibration(DoubleSupplier sampler) {
        this.sampler = sampler;
    }

    /** Takes about 15 ms, in which no fork may run. */
    public void read() {
        samples.add(sampler.getAsDouble());
    }

    /** What to add to the run's environment. */
    public Map<String, String> getFacts() {
        double[] measured = samples.stream()
                .skip(WARMUP_SAMPLE_COUNT)
                .mapToDouble(nanos -> nanos)
                .toArray();
        return measured.length < MIN_SAMPLE_COUNT
                ? Map.of()
                : Map.of(
                        ENVIRONMENT_KEY,
                        Long.toString(Math.round(GeometricMean.of(measured).getAsDouble())));
    }

    /** The recorded time, over the shards that have one. */
    public static OptionalDouble findNanos(JmhResults results) {
        double[] shards = results.runs().stream()
                .map(run -> run.environment().getOrDefault(ENVIRONMENT_KEY, ""))
                .filter(nanos -> nanos.matches("[1-9]\\d{0,11}"))
                .mapToDouble(Double::parseDouble)
                .toArray();
        return shards.length == 0
                ? OptionalDouble.empty()
                : OptionalDouble.of(GeometricMean.of(shards).getAsDouble());
    }

    /** Independent sums saturate a core's execution units, so they slow down when it is shared. They do not allocate. */
    private static final class ArithmeticLoop implements DoubleSupplier {
        private static final int BATCH_COUNT = 15;
        private static final int PASSES_PER_BATCH = 100;

        private final int[] inputs = new SplittableRandom(1).ints(4096).toArray();
        private long accumulator;

        /** The median batch, since a pause of the process says nothing about the machine. */
        @Override
        public double getAsDouble() {
            return Median.withDefaults()
                    .evaluate(DoubleStream.generate(this::timeBatch)
                            .limit(BATCH_COUNT)
                            .toArray());
        }

        private double timeBatch() {
            long start = System.nanoTime();
            for (int i = 0; i < PASSES_PER_BATCH; i++) {
                runPass();
            }
            return (double) (System.nanoTime() - start) / PASSES_PER_BATCH;
        }

        private void runPass() {
            long a = accumulator;
            long b = 2;
            long c = 3;
            long d = 4;
            long e = 5;
            long f = 6;
            for (int input : inputs) {
                a = (a + input) ^ (a >>> 3);
                b = (b ^ input) + (b << 5);
                c = (c - input) ^ (c >>> 7);
                d = (d + input) ^ (d << 9);
                e = (e ^ input) - (e >>> 11);
                f = (f + input) ^ (f << 13);
            }
            accumulator = a + b + c + d + e + f;
        }
    }
}
