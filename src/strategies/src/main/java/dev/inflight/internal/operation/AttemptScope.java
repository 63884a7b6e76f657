package dev.inflight.internal.operation;

import dev.inflight.internal.concurrent.CallerContext;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.quota.RateLimitHeaders;
import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AttemptReport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An attempt, as the code that its operation calls sees it. Wrappers of the operation report through it, a blocking
 * function takes it to its thread, and nested calls learn from it which permits are held. It travels by thread and not
 * by stage, so it works through any stage that the user derives.
 *
 * <p>Reports are written before the operation's stage completes and read after it, from any thread.
 */
@SuppressWarnings("ReferenceEquality") // Limiters have identity.
public final class AttemptScope {
    private static final ThreadLocal<@Nullable AttemptScope[]> CURRENT =
            ThreadLocal.withInitial(() -> new AttemptScope[1]);

    private final @Nullable AttemptScope parent;
    // The shared limiters whose permits the attempt holds, for comparison by identity.
    private final @Nullable Object limiter;
    private final @Nullable Object keyLimiter;
    private final CallerContext context;
    private final Clock clock;

    /** Not volatile: the release of the permit publishes it to the limiter, and a stale value only keeps a parent longer. */
    private boolean released;

    private volatile long workStartNanos;
    private long actualWeight = AttemptReport.UNKNOWN;
    private List<AnnouncedQuota> quotas = List.of();
    private int malformedHeaderCount;

    public AttemptScope(
            @Nullable AttemptScope parent,
            @Nullable Object limiter,
            @Nullable Object keyLimiter,
            CallerContext context,
            Clock clock) {
        // Otherwise calls that each start the next would form an unbounded chain.
        while (parent != null && parent.released) {
            parent = parent.parent;
        }
        this.parent = parent;
        this.limiter = limiter;
        this.keyLimiter = keyLimiter;
        this.context = context;
        this.clock = clock;
    }

    /** Returns the scope of the attempt whose operation this thread is running, if it has one. */
    public static @Nullable AttemptScope getCurrent() {
        return CURRENT.get()[0];
    }

    /** Returns the context for code that an operation leaves to another thread. */
    static CallerContext captureContext(@Nullable AttemptScope scope) {
        return CallerContext.capture(scope == null ? null : scope.context.bindings());
    }

    /** Calls an operation inside this scope, as {@link Stages#call} does. */
    public <T extends @Nullable Object> CompletionStage<?> callOperation(
            Function<? super T, ? extends @Nullable CompletionStage<?>> operation, T input) {
        return callInside(() -> Stages.call(operation, input));
    }

    /** Runs the attempt's work on another thread, inside this scope. */
    <R extends @Nullable Object> R callWork(Callable<R> work) throws Exception {
        if (workStartNanos == Clock.NEVER) {
            workStartNanos = clock.getNanos();
        }
        return callInside(work::call);
    }

    private <R extends @Nullable Object, X extends Throwable> R callInside(ScopedValue.CallableOp<R, X> task) throws X {
        @Nullable AttemptScope[] current = CURRENT.get();
        AttemptScope outer = current[0];
        current[0] = this;
        try {
            return task.call();
        } finally {
            current[0] = outer;
        }
    }

    /** Notes that the work waits for a thread until {@link #callWork}, which does not count toward a timeout. */
    void markQueued() {
        if (workStartNanos == 0) {
            workStartNanos = Clock.NEVER;
        }
    }

    /** Returns when the work left an executor's queue: {@link Clock#NEVER} while it is queued, and 0 if it never was. */
    public long getWorkStartNanos() {
        return workStartNanos;
    }

    /** Adds to the weight that the innermost attempt with a permit is charged instead of its estimate. */
    public void reportActualWeight(long weight) {
        AttemptScope target = findPermitHolder();
        synchronized (target) {
            target.actualWeight = Math.min(Math.max(0, target.actualWeight), Long.MAX_VALUE - weight) + weight;
        }
    }

    /** Reports one response's quota headers for the innermost attempt with a permit. */
    public void reportHeaders(@Nullable RateLimitHeaders headers) {
        if (headers != null) {
            AttemptScope target = findPermitHolder();
            synchronized (target) {
                target.quotas = headers.getQuotas().isEmpty() ? target.quotas : headers.getQuotas();
                target.malformedHeaderCount += headers.getMalformedCount();
            }
        }
    }

    public void markReleased() {
        released = true;
    }

    public long getActualWeight() {
        return actualWeight;
    }

    public List<AnnouncedQuota> getQuotas() {
        return quotas;
    }

    public int getMalformedHeaderCount() {
        return malformedHeaderCount;
    }

    /** Returns this and the enclosing attempts that hold a permit of {@code target}. */
    public List<AttemptScope> findHolders(Object target) {
        List<AttemptScope> holders = new ArrayList<>();
        for (AttemptScope scope = this; scope != null; scope = scope.parent) {
            if (!scope.released && (scope.limiter == target || scope.keyLimiter == target)) {
                holders.add(scope);
            }
        }
        return holders;
    }

    private AttemptScope findPermitHolder() {
        return limiter == null && keyLimiter == null && parent != null ? parent.findPermitHolder() : this;
    }
}
