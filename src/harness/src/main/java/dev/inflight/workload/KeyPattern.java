package dev.inflight.workload;

import java.util.Arrays;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.statistics.distribution.ZipfDistribution;

/** How a job's inputs are spread over keys, such as the hosts of a crawl. */
public enum KeyPattern implements Identified {
    EVEN("40 keys, equally likely"),
    ZIPF("100 keys, of which the nth is n times rarer than the first"),
    SLOW("20 keys, equally likely, of which one takes ten times as long"),
    SORTED("40 keys, equally likely, with the input sorted by key");

    private static final int SLOW_KEY_FACTOR = 10;

    private final String description;

    KeyPattern(String description) {
        this.description = description;
    }

    public String getDescription() {
        return description;
    }

    public KeyedInputs draw(Latency latency, int callCount, long seed) {
        Delays delays = Delays.draw(latency, callCount, seed);
        // With the same seed, keys would correlate with delays.
        UniformRandomProvider random = Delays.createRandom(~seed);
        IntSupplier key = switch (this) {
            case EVEN, SORTED -> () -> random.nextInt(40);
            case ZIPF -> ZipfDistribution.of(100, 1).createSampler(random)::sample;
            case SLOW -> () -> random.nextInt(20);
        };
        int[] keys = IntStream.generate(key).limit(callCount).toArray();
        if (this == SORTED) {
            Arrays.sort(keys);
        }
        return new KeyedInputs(
                this == SLOW ? delays.multiply(input -> keys[input] == 0 ? SLOW_KEY_FACTOR : 1) : delays,
                Arrays.stream(keys).boxed().toList());
    }
}
