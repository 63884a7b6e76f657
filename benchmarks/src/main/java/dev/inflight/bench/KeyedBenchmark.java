package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.contender.KeyedContender;
import dev.inflight.contender.KeyedSettings;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Settings;
import dev.inflight.latency.Latencies;
import dev.inflight.simulation.KeyedIdeal;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.suite.SecondaryMetric;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Ids;
import dev.inflight.workload.KeyPattern;
import dev.inflight.workload.KeyedInputs;
import dev.inflight.workload.KeyedOperation;
import dev.inflight.workload.Operation;
import java.util.Optional;
import org.openjdk.jmh.annotations.Param;

/**
 * How soon do results arrive, with a total limit and a limit per key? Expect {@code perKey} at the ideal, the nested
 * limiters close to it, and a pool with the key's limit inside it far behind when one key is slow or the input is sorted.
 *
 * <pre>java -jar target/benchmarks.jar KeyedBenchmark -p keys=slow</pre>
 */
@SuppressWarnings("NullAway.Init") // JMH's fixtures set the fields.
public class KeyedBenchmark extends ContenderJob {
    public static final SecondaryMetric MEAN_TIME_TO_RESULT =
            SecondaryMetric.ofMean("meanTimeToResult", "ms", "mean ms to a result", "mean result at {} ms");
    private static final SecondaryMetric MEAN_TIME_OVER_IDEAL =
            SecondaryMetric.ofRatio("meanTimeOverIdeal", "mean over ideal", "{}× its ideal");

    /** A hang shows once some hundreds of inputs wait, so a longer simulation would only be slower. */
    private static final int MAX_SIMULATED_CALLS = 20_000;

    /** The presets run every {@link KeyedContender}. */
    @Param("perKey")
    public String contender;

    /** The presets run every {@link KeyPattern}. */
    @Param("even")
    public String keys;

    @Param("4")
    public int perKey;

    private KeyedInputs keyedInputs;
    private KeyedIdeal ideal;
    private KeyedOperation keyedOperation;

    @Override
    Delays drawDelays() {
        keyedInputs = Ids.get(KeyPattern.class, keys).draw(latency, operations, Delays.SEED);
        ideal = KeyedIdeal.of(keyedInputs, limit, perKey);
        return keyedInputs.delays();
    }

    @Override
    Runner createRunner(Settings settings) {
        return Ids.get(KeyedContender.class, contender).open(new KeyedSettings(limit, perKey, keyedInputs::getKey));
    }

    @Override
    Operation createOperation() {
        keyedOperation = new KeyedOperation(super.createOperation(), keyedInputs, System::nanoTime);
        return keyedOperation;
    }

    @Override
    long getIdealNanos() {
        return ideal.finishNanos();
    }

    @Override
    void verifyJob() {
        super.verifyJob();
        Checks.verifyPeak(perKey, keyedOperation.getPeakPerKey());
        double meanNanos = keyedOperation.getMeanNanosToResult(startNanos);
        MEAN_TIME_TO_RESULT.recordValue(meanNanos / 1e6);
        MEAN_TIME_OVER_IDEAL.recordValue(meanNanos / ideal.meanNanosToResult());
    }

    private static String formatKeyPattern(String id) {
        return id + " keys"
                + Ids.find(KeyPattern.class, id)
                        .map(pattern -> " (" + pattern.getDescription() + ")")
                        .orElse("");
    }

    private static Optional<String> findSkipReason(BenchmarkCase row) {
        KeyedContender contender = Ids.get(KeyedContender.class, row.getContenderId());
        KeyedInputs inputs = Ids.get(KeyPattern.class, row.getParam("keys"))
                .draw(
                        Latencies.resolve(row.getParam("distribution")),
                        Math.min(row.getIntParam("operations"), MAX_SIMULATED_CALLS),
                        Delays.SEED);
        return contender.hangsOn(inputs, row.getIntParam("limit"), row.getIntParam("perKey"))
                ? Optional.of("it hangs, with inputs left and no call in flight")
                : Optional.empty();
    }

    public static BenchmarkDescriptor describe() {
        // A crawl: 50 calls in flight in total, and the default of 4 per host.
        Sweep crawl = over("limit", 50).and("operations", 2000);
        return createDescriptor(KeyedBenchmark.class, "A limit per key")
                .withDescription("Each input has a key, such as a host, and a limit per key applies beside the total"
                        + " limit. The ideal is a scheduler with perKey's rule and no overhead. The mean time to a"
                        + " result runs from the start of the job to the end of a call.")
                .withSectionIndex(5)
                .withContenders(KeyedContender.class)
                .withValues("keys", Ids.listAll(KeyPattern.class))
                .withValidator("perKey", ParameterValidator.countUpTo(Integer.MAX_VALUE))
                .withParameterFormat("perKey", count -> count + " per key")
                .withParameterFormat("keys", KeyedBenchmark::formatKeyPattern)
                .withRecommended(KeyedContender.PER_KEY.getId())
                .withSetupSeconds(0.2)
                .withMetrics(TIME_OVER_IDEAL, MEAN_TIME_TO_RESULT, MEAN_TIME_OVER_IDEAL)
                .withSkipRule("keys", KeyedBenchmark::findSkipReason)
                .withJobSeconds(
                        row -> (row.getParam("keys").equals("slow") ? 12 : 2) * JobDuration.estimateSeconds(row))
                .withRows(Preset.SMOKE, over("operations", 100).and("keys", "even"))
                .withRows(Preset.FULL, crawl.and("keys", "zipf", "sorted"))
                .withRowsByName(crawl);
    }
}
