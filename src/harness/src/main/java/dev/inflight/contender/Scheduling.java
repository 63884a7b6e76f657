package dev.inflight.contender;

/** The rule by which a contender starts calls. It determines the makespan, whichever library implements it. */
public enum Scheduling {
    POOL("pool", Peak.LIMIT, "A pool starts the next call as soon as any call in flight has ended."),
    CHAIN(
            "chain",
            Peak.LIMIT,
            "A chain has one lane for each slot, and a lane prefetches its next input when it starts the current one."),
    WINDOW(
            "window",
            Peak.LIMIT,
            "A window starts the next call only when the oldest has ended, so one slow call blocks the rest."),
    BATCHES("batches", Peak.LIMIT, "Batches start a group of calls when the whole previous group has ended."),
    ONE_AT_A_TIME("one at a time", Peak.ONE, "The next call starts when the previous one has ended."),
    HEDGED("hedged pool", Peak.LIMIT, "A hedged pool sends a second attempt when a call is unusually slow."),
    LONGEST_FIRST(
            "longest first",
            Peak.LIMIT,
            "A pool starts with the calls that are expected to take longest, so that none of them is left for the end."),
    UNLIMITED("no limit", Peak.UNBOUNDED, "Every call starts at once, whatever the limit.");

    /** The maximum number of calls in flight. */
    enum Peak {
        ONE,
        LIMIT,
        UNBOUNDED
    }

    private final String label;
    private final Peak peak;
    private final String description;

    Scheduling(String label, Peak peak, String description) {
        this.label = label;
        this.peak = peak;
        this.description = description;
    }

    public String getLabel() {
        return label;
    }

    /** One sentence. */
    public String getDescription() {
        return description;
    }

    Peak getPeak() {
        return peak;
    }
}
