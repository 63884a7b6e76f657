package dev.inflight.workload;

/** An enum constant that is the value of a benchmark's parameter. {@link Ids} looks it up. */
public interface Identified {
    String name();

    /** The value on the command line and in result files: {@code POOL_HEDGED} is {@code poolHedged}. */
    default String getId() {
        return Ids.toCamelCase(name());
    }

    /** The text that tables show. */
    default String getLabel() {
        return getId();
    }
}
