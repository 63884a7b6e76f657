package dev.inflight.internal.sink;

import dev.inflight.internal.source.UnreadInputs;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What became of each input of a job that has ended. Indices are those of the user's inputs.
 *
 * @param sink has the outcomes that were not delivered
 * @param cutOff the inputs that were started and have no outcome
 * @param unstarted the inputs that were read and never started
 * @param stopCause why the job ended before its inputs did
 */
public record JobRecord<R extends @Nullable Object>(
        ResultSink<R> sink,
        Map<Long, @Nullable Object> cutOff,
        Map<Long, @Nullable Object> unstarted,
        UnreadInputs unread,
        @Nullable Throwable stopCause) {}
