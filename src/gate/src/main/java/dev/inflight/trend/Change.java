package dev.inflight.trend;

/**
 * A change of cost in a series. A step lies in one of the results from {@code firstRun} to {@code lastRun}, which differ
 * if the series has a gap there. A drift or an outlier spans them.
 *
 * @param ratio the cost after it over the cost before it
 */
record Change(Kind kind, int firstRun, int lastRun, double ratio) {
    enum Kind {
        STEP("changePoints"),
        DRIFT("drifts"),
        /** It is outside the levels before and after it, and is excluded from the fit. */
        OUTLIER("outliers");

        final String jsonField;

        Kind(String jsonField) {
            this.jsonField = jsonField;
        }
    }

    boolean containsRun(int run) {
        return run >= firstRun && run <= lastRun;
    }

    double getRatioPerResult() {
        return Math.pow(ratio, 1.0 / (lastRun - firstRun));
    }
}
