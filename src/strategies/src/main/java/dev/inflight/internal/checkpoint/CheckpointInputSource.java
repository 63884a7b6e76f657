package dev.inflight.internal.checkpoint;

import dev.inflight.StrategyFor;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.source.IndexedInput;
import dev.inflight.internal.source.InputSource;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decorates a source: it skips the inputs that a checkpoint has, and records those whose success is acknowledged. The job
 * numbers the inputs that it reads without gaps, so this keeps each open input's index in the user's inputs.
 *
 * <p>Acknowledged ids wait until there are as many as the limit, or for a second. The job's owner then calls the user's flush
 * and appends them. A rerun repeats those and the calls in flight, which is at most twice the limit.
 */
@SuppressWarnings({"FutureReturnValueIgnored", "NullAway.Init"}) // The job opens it first.
public final class CheckpointInputSource extends InputSource {
    /** What the user passed to {@code withCheckpoint}. */
    public record Settings(Path path, Function<@Nullable Object, String> getId, StrategyFor.Flush flush) {}

    private record OpenInput(long index, @Nullable Object input, String record) {}

    /** Bounds the unwritten ids of a job that has a high limit or none. */
    private static final int MAX_GROUP_SIZE = 1024;

    private static final long MAX_FLUSH_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final InputSource inputs;
    private final Settings settings;
    private final IntSupplier getLimit;
    private final Clock clock;
    private final Map<Long, OpenInput> openInputs = new HashMap<>();
    private final List<OpenInput> unwritten = new ArrayList<>();
    private JobControl job;
    private CheckpointFile file;

    /** Has been read and not yet taken. */
    private @Nullable OpenInput nextInput;

    private boolean ended;
    /** From then on only the ledger reads, which must not change the progress. */
    private boolean finished;

    private @Nullable Throwable flushFailure;
    private @Nullable Future<?> flushTimer;
    private volatile long skippedCount;

    public CheckpointInputSource(InputSource inputs, Settings settings, IntSupplier getLimit, Clock clock) {
        this.inputs = inputs;
        this.settings = settings;
        this.getLimit = getLimit;
        this.clock = clock;
    }

    @Override
    public void open(JobControl connected) {
        job = connected;
        file = new CheckpointFile(settings.path(), job::hasEnded);
        file.opened.whenComplete((_, error) -> {
            if (error == null) {
                job.wakeOn(Clock.SYSTEM);
            } else {
                job.fail(error);
            }
        });
    }

    @Override
    protected boolean isInputAvailable() {
        while (nextInput == null && !ended && (finished || file.opened.state() == Future.State.SUCCESS)) {
            readInput();
            // A long run of skipped inputs must not delay completions or a stop.
            if (!finished && (job.hasPendingEvents() || !job.isRunning())) {
                break;
            }
        }
        return nextInput != null;
    }

    @Override
    protected @Nullable Object takeInput() {
        OpenInput taken = Objects.requireNonNull(nextInput);
        nextInput = null;
        openInputs.put(getReadCount(), taken);
        return taken.input();
    }

    @Override
    protected boolean hasEnded() {
        return ended;
    }

    @Override
    public boolean isInMemory() {
        return inputs.isInMemory();
    }

    @Override
    public long getSkippedCount() {
        return skippedCount;
    }

    @Override
    public long getOriginalIndex(long index) {
        return Objects.requireNonNull(openInputs.get(index)).index();
    }

    @Override
    public boolean recordsSuccesses() {
        return true;
    }

    @Override
    public void acknowledge(long index, boolean succeeded) {
        OpenInput acknowledged = Objects.requireNonNull(openInputs.remove(index));
        if (succeeded) {
            unwritten.add(acknowledged);
        }
        if (unwritten.size() >= Math.min(MAX_GROUP_SIZE, getLimit.getAsInt()) && job.canDeliver()) {
            flushGroup();
        } else if (flushTimer == null) {
            flushTimer = clock.scheduleUserTask(MAX_FLUSH_DELAY_NANOS, () -> job.post(this::onFlushDue));
        }
    }

    private void onFlushDue() {
        flushTimer = null;
        if (job.canDeliver()) {
            flushGroup();
        }
    }

    @Override
    public void close(Map<Long, @Nullable Object> cutOff, Consumer<@Nullable Throwable> onClosed) {
        finished = true;
        if (flushTimer != null) {
            flushTimer.cancel(false);
        }
        Consumer<@Nullable Throwable> onFileClosed = closeFailure -> {
            unwritten.forEach(open -> cutOff.put(open.index(), open.input()));
            onClosed.accept(flushFailure == null ? closeFailure : flushFailure);
        };
        try {
            job.runUserCode(() -> {
                if (ended || getReadCount() > 0) {
                    flushGroup();
                }
                file.close(onFileClosed);
            });
        } catch (RuntimeException e) {
            // The executor has rejected the flush, so its ids stay unwritten.
            file.close(onFileClosed);
        }
    }

    /** After a failure nothing more is recorded, since the output that a later flush covers is unknown. */
    private void flushGroup() {
        try {
            if (flushFailure == null) {
                settings.flush().flush();
                StringBuilder lines = new StringBuilder();
                unwritten.forEach(open -> lines.append(open.record()).append('\n'));
                file.append(lines.toString());
                unwritten.clear();
            }
        } catch (Throwable e) {
            flushFailure = e;
            job.fail(e);
        }
    }

    /** Reads one input, and skips it or makes it the next. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the owner writes it.
    private void readInput() {
        if (!inputs.hasNext()) {
            ended = true;
            file.discardEarlierRecords();
            return;
        }
        IndexedInput next = inputs.next();
        String id = Objects.requireNonNull(settings.getId().apply(next.input()), "getId returned null");
        String record = CheckpointFile.formatRecord(id);
        if (!file.hadRecord(record)) {
            nextInput = new OpenInput(next.index(), next.input(), record);
        } else if (!finished) {
            skippedCount++;
        }
    }
}
