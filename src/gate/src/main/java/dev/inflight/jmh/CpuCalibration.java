package dev.inflight.jmh;

import dev.inflight.result.JmhResults;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import org.apache.commons.statistics.descriptive.GeometricMean;
import org.apache.commons.statistics.descriptive.Median;

/**
 * Times a fixed arithmetic loop between forks, to tell how fast the machine was during a run. Changing the
 * loop requires a new {@link #ENVIRONMENT_KEY}, or old and new samples would be compared.
 */
public final class CpuCalibration {
    private static final String ENVIRONMENT_KEY = "yardstick-ns";
    private static final int BATCH_COUNT = 15;
    private static final int WARMUP_SAMPLE_COUNT = 3;
    /** One sample can be off by 25%, so the mean of a few could mask a slowdown. */
    private static final int MIN_SAMPLE_COUNT = 30;

    private final ArithmeticLoop loop = new ArithmeticLoop();

    public CpuCalibration() {
        for (int index = 0; index < WARMUP_SAMPLE_COUNT; index++) {
            measureNanos();
        }
    }

    /** Takes about 15 ms, in which no fork may run. It is the median batch, since a pause says nothing about the CPU. */
    public double measureNanos() {
        return Median.withDefaults()
                .evaluate(DoubleStream.generate(loop::timeBatch)
                        .limit(BATCH_COUNT)
                        .toArray());
    }

    /** Returns what to add to the environment of a run whose forks had {@code sampleNanos}. */
    public static Map<String, String> createFacts(double... sampleNanos) {
        return sampleNanos.length < MIN_SAMPLE_COUNT
                ? Map.of()
                : Map.of(
                        ENVIRONMENT_KEY,
                        Long.toString(Math.round(GeometricMean.of(sampleNanos).getAsDouble())));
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
    private static final class ArithmeticLoop {
        private static final int PASSES_PER_BATCH = 100;

        private final int[] inputs = new SplittableRandom(1).ints(4096).toArray();
        private long accumulator;

        double timeBatch() {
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
