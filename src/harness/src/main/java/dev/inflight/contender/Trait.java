package dev.inflight.contender;

/** What a contender may do beyond order and limit. The contract tests check each one, present or absent. */
public enum Trait {
    REFILLS("refills past a slow head", "New calls keep starting while the oldest one is still in flight."),
    FAILS_FAST("fails fast", "The job fails as soon as any call fails, without waiting for earlier ones."),
    CANCELS("cancels", "When the job fails, the calls that are still in flight are cancelled."),
    KEEPS_NULLS("keeps nulls", "A call that returns null keeps its index in the results."),
    STACK_SAFE(
            "stack-safe",
            "A long run of calls that are already complete, such as cache hits, cannot overflow the stack."),
    LAZY("lazy", "Inputs are read only as slots become free."),
    NON_BLOCKING("needs no thread", "It blocks no thread while calls are in flight, and has no thread of its own.");

    private final String label;
    private final String description;

    Trait(String label, String description) {
        this.label = label;
        this.description = description;
    }

    public String getLabel() {
        return label;
    }

    /** One sentence that says what the trait means. */
    public String getDescription() {
        return description;
    }
}
