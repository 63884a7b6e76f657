package dev.inflight.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.RateConfig;
import dev.inflight.testing.RateWindowVector;
import dev.inflight.testing.RateWindowVector.AmountChange;
import dev.inflight.testing.RateWindowVector.Call;
import dev.inflight.testing.RateWindowVector.Step;
import io.lettuce.core.ScriptOutputType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The script on a simulated clock. */
class ScriptIT extends RedisFixture {
    private static final long ORIGIN_MICROS = 1_800_000_000_000_000L;
    private static final PermitRequest NOT_ADAPTIVE =
            new PermitRequest(List.of(1L), 1, false, Integer.MAX_VALUE, Double.POSITIVE_INFINITY);

    private long nowMicros = ORIGIN_MICROS;
    private long sequence;

    @ParameterizedTest(name = "{0}")
    @MethodSource(RateWindowVector.SOURCE)
    void agreesWithTheVectors(RateWindowVector vector) throws IOException {
        RateConfig budget = new RateConfig(vector.amount(), vector.periodMillis() * 1_000_000, vector.burst(), true);
        for (Step step : vector.steps()) {
            switch (step) {
                case AmountChange(long amount) -> {
                    budget = new RateConfig(amount, budget.periodNanos(), budget.burst(), true);
                    runScript(budget, Map.of(), List.of());
                }
                case Call(long readyMillis, long startMillis) -> {
                    nowMicros = Math.max(nowMicros, ORIGIN_MICROS + readyMillis * 1000);
                    runCall(budget, vector.estimatedWeight(), vector.actualWeight());

                    assertThat((nowMicros - ORIGIN_MICROS) / 1000)
                            .as("%s", step)
                            .isCloseTo(startMillis, within(vector.getToleranceMillis()));
                }
            }
        }
    }

    /** Advances {@code nowMicros} to the start that the script reserves. */
    private void runCall(RateConfig budget, long estimatedWeight, long actualWeight) throws IOException {
        ScriptReply reply = runScript(budget, Map.of(), List.of(estimatedWeight));
        if (reply.startMicros().isEmpty()) {
            nowMicros = reply.nextRequestMicros() + 1;
            reply = runScript(budget, Map.of(), List.of(estimatedWeight));
        }
        nowMicros = reply.startMicros().getFirst();
        runScript(budget, Map.of(nowMicros, (double) (actualWeight - estimatedWeight)), List.of());
    }

    private ScriptReply runScript(RateConfig budget, Map<Long, Double> weightAdjustments, List<Long> weights)
            throws IOException {
        String script = Files.readString(Path.of("src/main/resources/dev/inflight/redis/limit.lua"))
                .replace("redis.call('TIME')", "{0, " + nowMicros + "}");
        String[] arguments = new ScriptRequest("test:1", ++sequence, 2 * DAY.toNanos(), false)
                .addLastReply(ScriptReply.NONE, 0, false)
                .addConfig(new LimitConfig(Integer.MAX_VALUE, List.of(budget), false), ScriptReply.NONE, 0)
                .addTiming(0, 0, 0, 0)
                .addSlots(0, 0, weights.size())
                .addServerLoad(NOT_ADAPTIVE, 0)
                .addAdjustments(Map.of())
                .addAdjustments(weightAdjustments)
                .addAnnouncements(List.of(), 0)
                .addWaiters(weights, 0)
                .toArguments();
        List<?> values = admin.getCommands().eval(script, ScriptOutputType.MULTI, new String[] {KEY}, arguments);
        return ScriptReply.parse(values, List.of(budget));
    }
}
