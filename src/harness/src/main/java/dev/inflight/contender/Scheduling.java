package dev.inflight.contender;

/** The rule by which a contender starts calls. It determines the makespan, whichever library implements it. */
public enum Scheduling {
    POOL("pool", "A pool starts the next call as soon as any call in flight has ended."),
    CHAIN(
            "chain",
            "A chain has one lane for each slot, and a lane prefetches its next input when it starts the current one."),
    WINDOW("window", "A window starts the next call only when the oldest has ended, so one slow call blocks the rest."),
    BATCHES("batches", "Batches start a group of calls when the whole previous group has ended."),
    ONE_AT_A_TIME("one at a time", "The next call starts when the previous one has ended."),
    HEDGED("hedged pool", "A hedged pool sends a second attempt when a call is unusually slow."),
    LONGEST_FIRST(
            "longest first",
            "A pool starts with the calls that are expected to take longest, so that none of them is left for the end."),
    UNLIMITED("no limit", "Every call starts at once, whatever the limit.");

    private final String label;
    private final String description;

    Scheduling(String label, String description) {
        this.label = label;
        this.description = description;
    }

    public String getLabel() {
        return label;
    }

    /** One sentence. */
    public String getDescription() {
        return description;
    }
}
