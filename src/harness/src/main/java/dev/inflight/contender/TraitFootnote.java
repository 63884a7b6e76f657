package dev.inflight.contender;

/** Marks a cell of the behaviour table that our code decides, and not the peer's. */
public enum TraitFootnote {
    /** Adapter code that costs time is not timed, and is in the contract tests' {@code ExtendedAdapters}. */
    ADAPTER(
            "with adapter",
            "The peer does this only with a few lines of adapter code, such as a doFinally that cancels."),
    OUR_LOOP("our loop", "The JDK provides only primitives, so the cell describes the loop that we wrote around them.");

    private final String label;
    private final String description;

    TraitFootnote(String label, String description) {
        this.label = label;
        this.description = description;
    }

    public String getLabel() {
        return label;
    }

    /** One sentence, for the table's legend. */
    public String getDescription() {
        return description;
    }
}
