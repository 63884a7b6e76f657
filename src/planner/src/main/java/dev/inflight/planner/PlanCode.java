package dev.inflight.planner;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Generates the Java that runs a job as planned. The manual lists the names that the user defines. */
final class PlanCode {
    private static final String CALL = "input -> call(input)";
    private static final String HTTP_CALL =
            "HttpOperation.create(client, (Input input) -> createRequest(input), BodyHandlers.ofString())";

    private PlanCode() {}

    static List<String> generatePool(UserJob job) {
        return job.pacing().hasQuota()
                ? List.of(declareLimit(job), formatJob(job, "pool(api)", CALL))
                : List.of(formatJob(job, "pool(" + job.limit() + ")", CALL));
    }

    /** Always has a shared limit, which is what follows the server's quota headers. */
    static List<String> generateHttpPool(UserJob job) {
        return List.of(declareLimit(job), formatJob(job, "pool(api).retrying(3)", HTTP_CALL));
    }

    static List<String> generateHedged(UserJob job, boolean cancellingLosers) {
        String strategy = "poolHedged(" + job.limit() + ", " + formatLiteral(job.getHedgeDelay()) + ")"
                + (cancellingLosers ? ".cancellingLosers()" : "");
        return job.pacing().hasQuota()
                ? List.of(declareLimit(job), formatJob(job, strategy + ".limitedBy(api)", CALL))
                : List.of(formatJob(job, strategy, CALL));
    }

    private static String declareLimit(UserJob job) {
        return "SharedLimit api = SharedLimit.builder().inFlight(" + job.limit() + ")"
                + formatQuota("rate", job.pacing().rate())
                + formatQuota("budget", job.pacing().budget()) + ".build();";
    }

    private static String formatJob(UserJob job, String strategy, String operation) {
        String weighing = job.pacing().budget() == null ? "" : ".weighing((Input input) -> weight(input))";
        String weighedOperation = job.pacing().correctsWeight()
                ? "Operations.withActualWeight(" + operation + ", result -> getActualWeight(result))"
                : operation;
        return "Strategy." + strategy + weighing + ".map(inputs, " + weighedOperation + ");";
    }

    private static String formatQuota(String method, @Nullable RateLimit limit) {
        return limit == null
                ? ""
                : "." + method + "(" + formatLiteral(limit.amount()) + ", " + formatLiteral(limit.period())
                        + (limit.hasDefaultBurst() ? "" : ", " + formatLiteral(limit.burst())) + ")";
    }

    private static String formatLiteral(Duration duration) {
        List<String> unitNames = List.of("Nanos", "Millis", "Seconds", "Minutes", "Hours", "Days");
        int[] unitRatios = {1_000_000, 1000, 60, 60, 24};
        long count = duration.toNanos();
        int unitIndex = 0;
        while (unitIndex < unitRatios.length && count % unitRatios[unitIndex] == 0) {
            count /= unitRatios[unitIndex++];
        }
        return "Duration.of" + unitNames.get(unitIndex) + "(" + formatLiteral(count) + ")";
    }

    private static String formatLiteral(long number) {
        return number < 10_000
                ? Long.toString(number)
                : String.format(Locale.ROOT, "%,d", number).replace(',', '_') + (number > Integer.MAX_VALUE ? "L" : "");
    }
}
