package dev.inflight.view;

/** How one time compares with another, by the 95% interval of their difference. */
public enum Ordering {
    FASTER,
    TIED,
    /** The interval allows both no difference and one that matters. */
    UNDECIDED,
    SLOWER;

    static final String DEFINITION = "A row is slower if the 95% interval of the difference excludes 0, and the"
            + " difference exceeds 3%. Otherwise it is tied if that interval lies within ±10%, and undecided if not."
            + " A row from one fork has no interval, so it is undecided within 50%.";

    private static final double MIN_DIFFERENCE = 0.03;
    private static final double MAX_TIED_DIFFERENCE = 0.1;

    /** Single forks of the same code can be 27% apart on shared machines. */
    private static final double MIN_DIFFERENCE_WITHOUT_INTERVAL = 0.5;

    public static Ordering of(Estimate time, Estimate otherTime) {
        Estimate difference = time.subtract(otherTime);
        double distance = Math.abs(difference.value());
        double fasterTime = Math.min(time.value(), otherTime.value());
        double minDistance = Double.isNaN(difference.margin())
                ? MIN_DIFFERENCE_WITHOUT_INTERVAL * fasterTime
                : Math.max(difference.margin(), MIN_DIFFERENCE * fasterTime);
        if (distance > minDistance) {
            return difference.value() > 0 ? SLOWER : FASTER;
        }
        return distance + difference.margin() <= MAX_TIED_DIFFERENCE * fasterTime ? TIED : UNDECIDED;
    }
}
