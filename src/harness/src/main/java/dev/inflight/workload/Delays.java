package dev.inflight.workload;

import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.simple.RandomSource;

/** The delays of one job, drawn before timing starts and the same for every contender. Inputs are 0, 1, 2 and so on. */
public final class Delays {
    /** The default seed. */
    public static final long SEED = 1;

    private final long[] firstAttemptNanos;
    private final long[] secondAttemptNanos;
    private final double[] estimateFactors;

    private Delays(long[] firstAttemptNanos, long[] secondAttemptNanos, double[] estimateFactors) {
        this.firstAttemptNanos = firstAttemptNanos;
        this.secondAttemptNanos = secondAttemptNanos;
        this.estimateFactors = estimateFactors;
    }

    private Delays(long[] firstAttemptNanos, long[] secondAttemptNanos, UniformRandomProvider random) {
        this(firstAttemptNanos, secondAttemptNanos, new double[firstAttemptNanos.length]);
        Arrays.setAll(estimateFactors, _ -> Math.pow(2, random.nextDouble(-1, 1)));
    }

    public static Delays draw(Latency latency, int callCount, long seed) {
        UniformRandomProvider random = createRandom(seed);
        long[] firstAttemptNanos = sampleArray(latency, callCount, random);
        return new Delays(firstAttemptNanos, sampleArray(latency, callCount, random), random);
    }

    /** Fixed delays. A second attempt takes as long as the first. */
    public static Delays ofMillis(double... millis) {
        long[] nanos = Arrays.stream(millis).mapToLong(Durations::toNanos).toArray();
        return new Delays(nanos, nanos, createRandom(SEED));
    }

    /** The same delays, each multiplied by its input's factor. */
    Delays multiply(IntUnaryOperator factor) {
        return new Delays(
                multiply(firstAttemptNanos, factor), multiply(secondAttemptNanos, factor), createRandom(SEED));
    }

    /** Returns a copy in which the inputs from {@code startIndex} have the delays of {@code replacement}. */
    public Delays replaceRange(int startIndex, Delays replacement) {
        Delays copy = new Delays(firstAttemptNanos.clone(), secondAttemptNanos.clone(), estimateFactors.clone());
        System.arraycopy(replacement.firstAttemptNanos, 0, copy.firstAttemptNanos, startIndex, replacement.size());
        System.arraycopy(replacement.secondAttemptNanos, 0, copy.secondAttemptNanos, startIndex, replacement.size());
        System.arraycopy(replacement.estimateFactors, 0, copy.estimateFactors, startIndex, replacement.size());
        return copy;
    }

    public int size() {
        return firstAttemptNanos.length;
    }

    public List<Integer> getInputs() {
        return IntStream.range(0, size()).boxed().toList();
    }

    public long getNanos(int input) {
        return firstAttemptNanos[input];
    }

    /** The delay, times a factor between 0.5 and 2. */
    public double getEstimatedNanos(int input) {
        return firstAttemptNanos[input] * estimateFactors[input];
    }

    public long getTotalNanos() {
        return LongStream.of(firstAttemptNanos).sum();
    }

    /** Delays by input for one run of the job: a second attempt at an input gets an independent one. */
    public IntToLongFunction createAttemptDelays() {
        boolean[] attempted = new boolean[size()];
        return input -> {
            long nanos = attempted[input] ? secondAttemptNanos[input] : firstAttemptNanos[input];
            attempted[input] = true;
            return nanos;
        };
    }

    /** The makespan of a pool without overhead. It does not use the library, so that it can verify it. */
    public long getIdealNanos(int limit) {
        PriorityQueue<Long> endNanos = new PriorityQueue<>();
        long lastEndNanos = 0;
        for (long delay : firstAttemptNanos) {
            long end = (endNanos.size() < limit ? 0 : endNanos.remove()) + delay;
            endNanos.add(end);
            lastEndNanos = Math.max(lastEndNanos, end);
        }
        return lastEndNanos;
    }

    private static long[] multiply(long[] nanos, IntUnaryOperator factor) {
        return IntStream.range(0, nanos.length)
                .mapToLong(input -> nanos[input] * factor.applyAsInt(input))
                .toArray();
    }

    private static long[] sampleArray(Latency latency, int count, UniformRandomProvider random) {
        long[] nanos = new long[count];
        Arrays.setAll(nanos, _ -> Durations.toNanos(latency.getMillisAt(random.nextDouble())));
        return nanos;
    }

    static UniformRandomProvider createRandom(long seed) {
        return RandomSource.SPLIT_MIX_64.create(seed);
    }
}
