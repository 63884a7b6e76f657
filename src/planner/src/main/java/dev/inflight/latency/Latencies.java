package dev.inflight.latency;

import dev.inflight.workload.Distribution;
import dev.inflight.workload.Ids;
import dev.inflight.workload.Latency;
import java.nio.file.Files;
import java.nio.file.Path;

/** The delays that a benchmark or a timeline runs on. */
public final class Latencies {
    /** A file's delays are scaled to this mean, so that a job takes about as long as on the built-in ones. */
    public static final double REPLAY_MEAN_MILLIS = 5;

    private Latencies() {}

    /** A built-in distribution's name, a latency {@code FILE}, or {@code FILE#COLUMN}. */
    public static Latency resolve(String name) {
        if (Distribution.getIds().contains(name)) {
            return Ids.get(Distribution.class, name).getLatency();
        }
        if (!name.contains("#") && !Files.isRegularFile(Path.of(name))) {
            throw new IllegalArgumentException("distribution must be " + String.join(", ", Distribution.getIds())
                    + " or a latency file, but was '" + name + "'");
        }
        Latency latency = LatencyFile.readNamed(name, null, null).latency();
        double scale = REPLAY_MEAN_MILLIS / latency.getMeanMillis();
        return quantile -> scale * latency.getMillisAt(quantile);
    }
}
