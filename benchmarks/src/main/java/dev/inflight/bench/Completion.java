package dev.inflight.bench;

import dev.inflight.contender.Contender;
import dev.inflight.contender.Trait;
import dev.inflight.workload.Identified;
import java.util.Optional;

/** Which thread completes the stages of a job without delays, and when. */
enum Completion implements Identified {
    COMPLETE("already complete"),
    LATER("completed later by the same thread"),
    TIMER("completed by the timer thread");

    /** A contender that recurses on completed stages fits this many calls on the default stack. */
    static final int MAX_RECURSIVE_CALLS = 200;

    private final String label;

    Completion(String label) {
        this.label = label;
    }

    @Override
    public String getLabel() {
        return label;
    }

    Optional<String> findSkipReason(Contender contender, int callCount) {
        if (this == LATER && !contender.has(Trait.NON_BLOCKING)) {
            return Optional.of("it blocks the caller or uses threads of its own, so a single thread cannot run it");
        }
        if (this == COMPLETE && contender.hangsOnCompletedStages() && callCount > MAX_RECURSIVE_CALLS) {
            return Optional.of("it overflows a default stack on a long run of completed stages, and never completes");
        }
        return Optional.empty();
    }
}
