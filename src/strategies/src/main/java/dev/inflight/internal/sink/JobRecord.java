package dev.inflight.internal.sink;

import dev.inflight.internal.source.IncompleteInputs;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What became of each input of a job that has ended.
 *
 * @param getOutcomes gives the outcomes that the sink has retained, in input order
 * @param undelivered whether a success among those was meant for a listener and never reached it
 * @param stopCause why the job ended before its inputs did
 */
public record JobRecord<R extends @Nullable Object>(
        Supplier<List<InputOutcome<R>>> getOutcomes,
        boolean undelivered,
        IncompleteInputs incompleteInputs,
        @Nullable Throwable stopCause) {}
