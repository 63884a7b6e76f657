package dev.inflight.suite;

/** Selects the rows of a run. Only {@link #SMOKE} overrides the timing in a benchmark's JMH annotations. */
public enum Preset {
    /** Every benchmark, with one short iteration in one fork. */
    SMOKE,
    DEFAULT,
    /** The published run. */
    FULL
}
