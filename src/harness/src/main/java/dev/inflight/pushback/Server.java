package dev.inflight.pushback;

import dev.inflight.ThrottledException;
import dev.inflight.pushback.Capacity.OverloadPolicy;
import dev.inflight.workload.Operation;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/**
 * A scenario's server during one job. It does its own counting, so no limiter's word is taken for anything. It judges
 * a call when it arrives, and a throttle takes a tenth of the call's time to come back.
 */
final class Server implements Operation {
    private static final int THROTTLE_LATENCY_DIVISOR = 10;

    private final Scenario scenario;
    private final ServerConfig rules;
    private final ScaledClock clock;
    private final Quota.State quotaState;
    private final int[] served;
    private final Queue<Call> queue = new ArrayDeque<>();
    private final SplittableRandom random = new SplittableRandom(1);
    private int activeCount;
    private long calls;
    private long throttleCount;
    private long latencyNanos;
    private long unloadedNanos;

    private record Call(int input, long arrivalNanos, CompletableFuture<Integer> result) {}

    Server(Scenario scenario, ScaledClock clock) {
        this.scenario = scenario;
        this.clock = clock;
        rules = scenario.getServerConfig();
        quotaState = rules.createQuotaState();
        served = new int[scenario.size()];
    }

    @Override
    public synchronized CompletableFuture<Integer> apply(Integer input) {
        Call call = new Call(input, clock.getNanos(), new CompletableFuture<>());
        calls++;
        long outageNanos = rules.disturbances().outageRemainingNanos().applyAsLong(call.arrivalNanos());
        if (outageNanos > 0 || random.nextDouble() < rules.disturbances().randomThrottleRatio()) {
            throttle(call, Math.max(1, outageNanos));
            return call.result();
        }
        boolean full = activeCount >= rules.capacity().getLimitAt(call.arrivalNanos());
        long wait = full && rules.capacity().overloadPolicy() == OverloadPolicy.THROTTLED
                ? 1
                : quotaState.tryConsume(scenario.getWeight(input), call.arrivalNanos());
        if (wait > 0) {
            throttleCount++;
            throttle(call, wait);
        } else {
            queue.add(call);
            startQueuedCalls();
        }
        return call.result();
    }

    synchronized Score getScore(long elapsedNanos, long bestNanos) {
        return new Score(
                (double) elapsedNanos / bestNanos,
                (double) throttleCount / calls,
                (double) latencyNanos / unloadedNanos);
    }

    private void throttle(Call call, long wait) {
        long unit = rules.retryAfterNanos();
        clock.schedule(
                scenario.getUnloadedNanos(call.input()) / THROTTLE_LATENCY_DIVISOR,
                () -> call.result()
                        .completeExceptionally(
                                unit == 0
                                        ? new ThrottledException()
                                        : new ThrottledException(Duration.ofNanos((wait + unit - 1) / unit * unit))));
    }

    private void startQueuedCalls() {
        int capacity = rules.capacity().getLimitAt(clock.getNanos());
        while (!queue.isEmpty()
                && (activeCount < capacity || rules.capacity().overloadPolicy() != OverloadPolicy.QUEUED)) {
            Call call = queue.remove();
            double overload = Math.max(1, (double) ++activeCount / capacity);
            double idleNanos = scenario.getUnloadedNanos(call.input())
                    * rules.disturbances().latencyFactor().applyAsDouble(clock.getNanos());
            unloadedNanos += Math.round(idleNanos);
            clock.schedule(Math.round(idleNanos * overload * overload), () -> complete(call));
        }
    }

    private void complete(Call call) {
        boolean fails;
        synchronized (this) {
            activeCount--;
            latencyNanos += clock.getNanos() - call.arrivalNanos();
            fails = served[call.input()]++ < scenario.getErrorCount(call.input());
            startQueuedCalls();
        }
        if (fails) {
            call.result().completeExceptionally(new IOException("an error that has nothing to do with load"));
        } else {
            call.result().complete(call.input());
        }
    }
}
