package dev.inflight.latency;

import dev.inflight.workload.Durations;
import dev.inflight.workload.Latency;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A user's latency distribution, and how it was parsed.
 *
 * @param count the number of calls that it describes, or 0 if it was given as percentiles
 * @param unit the unit of numbers written without one
 * @param excludedRows the number of rows that were not used, by reason
 * @param notes assumptions and caveats, as complete sentences
 * @param tail the bounds on the slowest calls, or null if they were measured
 */
public record LatencyProfile(
        Latency latency,
        long count,
        Durations.Unit unit,
        String format,
        Map<String, Long> excludedRows,
        List<String> notes,
        @Nullable UnknownTail tail) {

    /**
     * The calls above the highest percentile that was given.
     *
     * @param percentileName that percentile, such as p99
     * @param lowerBound the latency if none of them is slower than that percentile
     * @param upperBound the latency if all of them time out, or null if no timeout was given
     */
    public record UnknownTail(
            String percentileName,
            Latency lowerBound,
            @Nullable Latency upperBound) {}

    LatencyProfile withNote(String sentence) {
        List<String> allNotes =
                Stream.concat(notes.stream(), Stream.of(sentence)).toList();
        return new LatencyProfile(latency, count, unit, format, excludedRows, allNotes, tail);
    }
}
