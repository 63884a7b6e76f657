package dev.inflight.contender;

/** A precondition on the calls, without which a contender is unsafe or ineffective. */
public enum Prerequisite {
    SAFE_TO_REPEAT("needs calls that are safe to repeat"),
    STOPS_WHEN_CANCELLED("needs calls that are safe to repeat and that stop when cancelled"),
    COST_ESTIMATES("needs cost estimates");

    private final String label;

    Prerequisite(String label) {
        this.label = label;
    }

    public String getLabel() {
        return label;
    }
}
