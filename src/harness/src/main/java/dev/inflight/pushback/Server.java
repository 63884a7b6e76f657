package dev.inflight.pushback;

import dev.inflight.ThrottledException;
import dev.inflight.pushback.Capacity.OverloadPolicy;
import dev.inflight.pushback.Scenario.Input;
import dev.inflight.pushback.Scenario.Kind;
import dev.inflight.workload.Operation;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

/**
 * A scenario's server during one job. It does its own counting, so no limiter's word is taken for anything. It judges
 * a call when it arrives, and a rejection takes a tenth of the call's time to come back.
 */
final class Server implements Operation {
    private static final int REJECTION_LATENCY_DIVISOR = 10;
    private static final int COMPETITOR_INDEX = -1;

    private final List<Input> inputs;
    private final ServerConfig rules;
    private final Disturbances disturbances;
    private final ScaledClock clock;
    private final Quota.State quotaState;
    private final List<Backend> backends;
    private final int[] servedCounts;
    private final BitSet answered = new BitSet();
    private final SplittableRandom random = new SplittableRandom(1);
    private final Semaphore competitorSlots;
    private int backendIndex;
    private long banEndNanos;
    private long callCount;
    private long rejectedCount;
    private long latencyNanos;
    private long unloadedNanos;

    private record Call(int index, Input input, long arrivalNanos, CompletableFuture<Integer> result) {}

    Server(Scenario scenario, ScaledClock clock) {
        this.clock = clock;
        inputs = scenario.inputs();
        rules = scenario.rules();
        disturbances = rules.disturbances();
        quotaState = rules.createQuotaState();
        backends = Stream.generate(Backend::new)
                .limit(disturbances.backends().count())
                .toList();
        competitorSlots = new Semaphore(rules.capacity().getLimitAt(0));
        servedCounts = new int[inputs.size()];
        if (disturbances.competitorGapNanos() > 0) {
            scheduleCompetitor(new SplittableRandom(2), 3 * inputs.size());
        }
    }

    @Override
    public synchronized CompletableFuture<Integer> apply(Integer index) {
        Call call = new Call(index, inputs.get(index), clock.getNanos(), new CompletableFuture<>());
        callCount++;
        long outageNanos = disturbances.outageRemainingNanos().applyAsLong(call.arrivalNanos());
        if (outageNanos > 0 || random.nextDouble() < disturbances.randomThrottleRatio()) {
            failEarly(call, createThrottle(Math.max(1, outageNanos)));
        } else {
            admit(call);
        }
        return call.result();
    }

    synchronized Score getScore(long elapsedNanos) {
        long liveCount =
                inputs.stream().filter(input -> input.kind() != Kind.ALWAYS_500).count();
        return new Score(
                elapsedNanos,
                (double) rejectedCount / callCount,
                (double) latencyNanos / unloadedNanos,
                1 - (double) answered.cardinality() / liveCount);
    }

    /** The competitor's calls arrive as a Poisson process, up to the server's initial capacity, and are not retried. */
    private void scheduleCompetitor(SplittableRandom arrivals, int remainingCount) {
        clock.schedule(Math.round(arrivals.nextExponential() * disturbances.competitorGapNanos()), () -> {
            Input input = inputs.get(arrivals.nextInt(inputs.size()));
            if (competitorSlots.tryAcquire()) {
                Call call = new Call(COMPETITOR_INDEX, input, clock.getNanos(), new CompletableFuture<>());
                var _ = call.result().whenComplete((_, _) -> competitorSlots.release());
                admit(call);
            }
            if (remainingCount > 1) {
                scheduleCompetitor(arrivals, remainingCount - 1);
            }
        });
    }

    private void admit(Call call) {
        Backend backend = backends.get(backendIndex++ % backends.size());
        OverloadPolicy policy = rules.capacity().overloadPolicy();
        boolean full = backend.isFull() && call.input().kind() != Kind.CACHED;
        if (full && (policy == OverloadPolicy.THROTTLED || policy == OverloadPolicy.FAILED)) {
            reject(call, policy == OverloadPolicy.FAILED ? new IOException("500") : createThrottle(1));
            return;
        }
        long waitNanos = quotaState.tryConsume(call.input().weight(), call.arrivalNanos());
        if (call.index() != COMPETITOR_INDEX && (waitNanos > 0 || call.arrivalNanos() < banEndNanos)) {
            banEndNanos = call.arrivalNanos() + rules.banNanos();
            waitNanos = Math.max(waitNanos, rules.banNanos());
        }
        if (waitNanos > 0) {
            reject(call, createThrottle(waitNanos));
        } else if (call.input().kind() == Kind.CACHED) {
            clock.schedule(
                    call.input().unloadedNanos(),
                    () -> respond(call, call.input().unloadedNanos()));
        } else {
            backend.enqueue(call);
        }
    }

    private Exception createThrottle(long waitNanos) {
        long unit = rules.retryAfterNanos();
        return unit == 0
                ? new ThrottledException()
                : new ThrottledException(Duration.ofNanos(Math.ceilDiv(waitNanos, unit) * unit));
    }

    private void reject(Call call, Exception error) {
        rejectedCount += call.index() == COMPETITOR_INDEX ? 0 : 1;
        failEarly(call, error);
    }

    private void failEarly(Call call, Exception error) {
        clock.schedule(
                call.input().unloadedNanos() / REJECTION_LATENCY_DIVISOR,
                () -> call.result().completeExceptionally(error));
    }

    private void respond(Call call, long idleNanos) {
        if (call.index() == COMPETITOR_INDEX) {
            call.result().complete(COMPETITOR_INDEX);
            return;
        }
        boolean fails;
        synchronized (this) {
            latencyNanos += clock.getNanos() - call.arrivalNanos();
            unloadedNanos += idleNanos;
            fails = servedCounts[call.index()]++ < call.input().errorCount()
                    || call.input().kind() == Kind.ALWAYS_500;
            answered.set(call.index(), !fails);
        }
        if (fails || call.input().kind() == Kind.ALWAYS_404) {
            call.result().completeExceptionally(fails ? new IOException("500") : new FileNotFoundException("404"));
        } else {
            call.result().complete(call.index());
        }
    }

    private final class Backend {
        private final Queue<Call> queue = new ArrayDeque<>();
        private int activeCount;
        private double scale = 1;
        private long scaledNanos;

        boolean isFull() {
            return activeCount >= getCapacity();
        }

        private double getCapacity() {
            return Math.ceil(scale * rules.capacity().getLimitAt(clock.getNanos()) / backends.size());
        }

        void enqueue(Call call) {
            Capacity capacity = rules.capacity();
            if (this == backends.getFirst()
                    && disturbances.backends().failureRatio() > 0
                    && random.nextDouble() < disturbances.backends().failureRatio()) {
                failEarly(call, new IOException("500"));
                return;
            }
            queue.add(call);
            startQueuedCalls();
            if (capacity.autoscaleNanos() > 0 && call.arrivalNanos() > scaledNanos + capacity.autoscaleNanos()) {
                scaledNanos = call.arrivalNanos();
                // The target utilization is 70%.
                scale = Math.clamp(scale * Math.clamp(activeCount / getCapacity() / 0.7, 0.7, 1.5), 1, 4);
            }
            if (!queue.isEmpty() && capacity.queueTimeoutNanos() != Long.MAX_VALUE) {
                clock.schedule(capacity.queueTimeoutNanos(), () -> {
                    if (call.equals(queue.peek())) {
                        reject(queue.remove(), new IOException("500"));
                    }
                });
            }
        }

        private void startQueuedCalls() {
            while (!queue.isEmpty() && (!isFull() || rules.capacity().overloadPolicy() != OverloadPolicy.QUEUED)) {
                Call call = queue.remove();
                double overload = Math.max(1, ++activeCount / getCapacity());
                double idleNanos = call.input().unloadedNanos()
                        * disturbances.latencyFactor().applyAsDouble(clock.getNanos())
                        * (this == backends.getFirst() ? disturbances.backends().slowFactor() : 1);
                long serviceNanos = Math.round(idleNanos * overload * overload);
                clock.schedule(
                        serviceNanos + disturbances.gcRemainingNanos().applyAsLong(clock.getNanos() + serviceNanos),
                        () -> {
                            synchronized (Server.this) {
                                activeCount--;
                                startQueuedCalls();
                            }
                            respond(call, Math.round(idleNanos));
                        });
            }
        }
    }
}
