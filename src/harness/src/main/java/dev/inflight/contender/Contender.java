package dev.inflight.contender;

import static dev.inflight.contender.Declaration.declareForEachVariant;
import static dev.inflight.contender.Declaration.declarePeer;
import static dev.inflight.contender.Declaration.declareStrategy;
import static dev.inflight.contender.Trait.CANCELS;
import static dev.inflight.contender.Trait.FAILS_FAST;
import static dev.inflight.contender.Trait.KEEPS_NULLS;
import static dev.inflight.contender.Trait.LAZY;
import static dev.inflight.contender.Trait.NON_BLOCKING;
import static dev.inflight.contender.Trait.REFILLS;
import static dev.inflight.contender.Trait.STACK_SAFE;
import static dev.inflight.contender.TraitFootnote.ADAPTER;
import static dev.inflight.contender.TraitFootnote.OUR_LOOP;

import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import dev.inflight.workload.Identified;
import dev.inflight.workload.Ids;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The registry of contenders. A constant added here appears in the benchmarks, the contract tests and the tables; a strategy also needs
 * its method in {@code StrategyBenchmark}. A contender's id is its name in camel case.
 */
@SuppressWarnings("ImmutableEnumChecker") // A declaration is never changed once its constant has it.
public enum Contender implements Identified {
    SEQUENTIAL(declareStrategy(Scheduling.ONE_AT_A_TIME, _ -> Strategy.sequential())
            .withoutTraits(REFILLS)),
    AWAIT_EACH(declareStrategy(Scheduling.UNLIMITED, _ -> Strategy.awaitEach())
            .withDescription("Every call starts at once, and the results are awaited one by one.")
            .withoutTraits(FAILS_FAST, LAZY)),
    ALL_AT_ONCE(declareStrategy(Scheduling.UNLIMITED, _ -> Strategy.allAtOnce())
            .withDescription("Every call starts at once, and the results are awaited together.")
            .withoutTraits(LAZY)),
    BATCHES(declareStrategy(Scheduling.BATCHES, settings -> Strategy.batches(settings.limit()))
            .withoutTraits(REFILLS)),
    WINDOW(declareStrategy(Scheduling.WINDOW, settings -> Strategy.window(settings.limit()))
            .withoutTraits(REFILLS)),
    CHAIN(declareStrategy(Scheduling.CHAIN, settings -> Strategy.chain(settings.limit()))),
    CHAIN_FOR_EACH(
            declareForEachVariant(CHAIN).withDescription("The chain is run with forEach, which keeps no results.")),
    POOL(declareStrategy(Scheduling.POOL, settings -> Strategy.pool(settings.limit()))),
    POOL_HEDGED(declareStrategy(Scheduling.HEDGED, Contender::createHedgedPool)
            .withPrerequisite(Prerequisite.SAFE_TO_REPEAT)),
    POOL_HEDGED_CANCELLING(declareStrategy(
                    Scheduling.HEDGED, settings -> createHedgedPool(settings).cancellingLosers())
            .withDescription("A hedged pool cancels the attempt that lost, and gives its slot to another call.")
            .asVariantOf(POOL_HEDGED)
            .withPrerequisite(Prerequisite.STOPS_WHEN_CANCELLED)),
    POOL_LONGEST_FIRST(declareStrategy(
                    Scheduling.LONGEST_FIRST,
                    settings -> Strategy.<Integer>poolLongestFirst(settings.limit(), settings.delays()::getNanos))
            .withDescription("A pool starts with the longest calls, and knows exactly how long each will take.")
            .withPrerequisite(Prerequisite.COST_ESTIMATES)
            .withoutTraits(LAZY)),
    POOL_LONGEST_FIRST_ROUGH(declareStrategy(
                    Scheduling.LONGEST_FIRST,
                    settings ->
                            Strategy.<Integer>poolLongestFirst(settings.limit(), settings.delays()::getEstimatedNanos))
            .withDescription(
                    "A pool starts with the longest calls, by estimates that are off by up to a factor of two.")
            .asVariantOf(POOL_LONGEST_FIRST)
            .withPrerequisite(Prerequisite.COST_ESTIMATES)
            .withoutTraits(LAZY)),

    REACTOR_FLAT_MAP_SEQUENTIAL(declarePeer("Reactor flatMapSequential", WINDOW, ReactorPeers::openFlatMapSequential)
            .withDescription(
                    "Reactor's ordered operator counts a finished call against the limit until its result is emitted.")
            .withMigrationAdvice(
                    "Replace flatMapSequential(call, limit) with flatMap(call, limit) and store each result at"
                            + " its input's index, or use Strategy.pool(limit).transformInOrder to keep an ordered stream.")
            .withFootnote(ADAPTER, KEEPS_NULLS)),
    REACTOR_FLAT_MAP(declarePeer("Reactor flatMap by index", POOL, ReactorPeers::openFlatMap)
            .withDescription("Reactor's unordered operator stores each result at its input's index. It scans every slot"
                    + " when a call ends, so its cost grows with the limit.")),
    RX_CONCAT_MAP_EAGER(declarePeer("RxJava Flowable.concatMapEager", WINDOW, RxPeers::openFlowable)
            .withDescription(
                    "RxJava's ordered operator counts a finished call against the limit until its result is emitted.")
            .withMigrationAdvice(
                    "Replace concatMapEager(call, limit, 1) with flatMapMaybe(call, false, limit) and store each"
                            + " result at its input's index, or use Strategy.pool(limit).transformInOrder to keep an ordered"
                            + " stream.")
            .withFootnote(ADAPTER, CANCELS, KEEPS_NULLS)),
    RX_OBSERVABLE(declarePeer("RxJava Observable.concatMapEager", WINDOW, RxPeers::openObservable)
            .withDescription("RxJava's ordered operator costs less on an Observable, which has no backpressure.")
            .withMigrationAdvice(
                    "Replace concatMapEager(call, limit, 1) with flatMap(call, limit) and store each result at"
                            + " its input's index.")
            .withFootnote(ADAPTER, CANCELS, KEEPS_NULLS)),
    RX_FLAT_MAP(declarePeer("RxJava flatMapMaybe by index", POOL, RxPeers::openFlatMap)
            .withDescription("RxJava's unordered operator stores each result at its input's index.")
            .withFootnote(ADAPTER, CANCELS)),
    MUTINY_JOIN(declarePeer("Mutiny usingConcurrencyOf", POOL, MutinyPeers::openJoin)
            .withDescription("Mutiny joins a list that holds one Uni for every input.")
            .withoutTraits(STACK_SAFE, LAZY)
            .withHangOnCompletedStages()),
    MUTINY_MERGE(declarePeer("Mutiny merge by index", POOL, MutinyPeers::openMerge)
            .withDescription(
                    "Mutiny's Multi runs transformToUni with merge, and stores each result at its input's index."
                            + " Like Reactor's flatMap, its cost grows with the limit.")),
    PEKKO_MAP_ASYNC(declarePeer("Pekko mapAsync", WINDOW, PekkoRunner::new)
            .withDescription(
                    "Pekko's ordered operator counts a finished call against the limit until its result is emitted."
                            + " It starts calls on its dispatcher's threads.")
            .withMigrationAdvice(
                    "Replace mapAsync(limit, call) with mapAsyncUnordered(limit, call) and store each result at"
                            + " its input's index.")
            .withoutTraits(NON_BLOCKING)
            .withFootnote(ADAPTER, CANCELS, KEEPS_NULLS)),
    WORKER_LOOP(declarePeer("thenCompose worker loop", POOL, WorkerLoop::open)
            .withDescription(
                    "Hand-written workers, as many as the limit, each take the next index when their call ends."
                            + " They iterate over completed calls, on which plain recursion would overflow the stack.")
            .withoutTraits(FAILS_FAST, CANCELS)
            .withFootnote(OUR_LOOP, FAILS_FAST, CANCELS, STACK_SAFE, LAZY)),
    SPOTIFY_REDUCER(declarePeer("Spotify ConcurrencyReducer", POOL, FuturePeers::openSpotifyReducer)
            .withDescription("Spotify's limiter queues every call, and starts one whenever another ends.")
            .withoutTraits(STACK_SAFE, LAZY)
            .withFootnote(ADAPTER, CANCELS)
            .withFootnote(OUR_LOOP, LAZY)),
    PARALLEL_COLLECTORS(declarePeer("parallel-collectors", POOL, FuturePeers::openParallelCollectors)
            .withDescription("A stream collector blocks one virtual thread for each call in flight.")
            .withoutTraits(LAZY, NON_BLOCKING)
            .withFootnote(ADAPTER, CANCELS)),
    MUG_PARALLELIZER(declarePeer("mug Parallelizer", POOL, FuturePeers::openMugParallelizer)
            .withDescription(
                    "The caller blocks while Parallelizer submits each call to a virtual thread, and each result"
                            + " is stored at its input's index.")
            .withoutTraits(NON_BLOCKING)
            .withFootnote(ADAPTER, CANCELS)),
    THREAD_POOL(declarePeer("fixed thread pool with invokeAll", POOL, JdkPeers::openThreadPool)
            .withDescription("As many threads as the limit each take a call and wait for it.")
            .withoutTraits(FAILS_FAST, CANCELS, LAZY, NON_BLOCKING)
            .withFootnote(OUR_LOOP, FAILS_FAST, CANCELS, LAZY)),
    SEMAPHORE(declarePeer("Semaphore around futures", POOL, JdkPeers::openSemaphore)
            .withDescription("The caller waits for a permit before each call, and the call returns it when it ends.")
            .withoutTraits(FAILS_FAST, CANCELS, NON_BLOCKING)
            .withFootnote(OUR_LOOP, FAILS_FAST, CANCELS, LAZY)),
    VIRTUAL_THREADS(declarePeer("virtual threads with a Semaphore", POOL, JdkPeers::openVirtualThreads)
            .withDescription("The caller waits for a permit, and then starts a virtual thread that waits for the call.")
            .withoutTraits(FAILS_FAST, CANCELS, NON_BLOCKING)
            .withFootnote(OUR_LOOP, FAILS_FAST, CANCELS, LAZY)),
    STRUCTURED_TASK_SCOPE(
            declarePeer("StructuredTaskScope with a Semaphore", POOL, new PreviewAdapter("StructuredTaskScopeAdapter"))
                    .withDescription(
                            "The caller waits for a permit, and then forks a subtask that waits for the call. The API is a"
                                    + " preview in Java 25.")
                    .withoutTraits(NON_BLOCKING)
                    .withFootnote(ADAPTER, CANCELS)
                    .withFootnote(OUR_LOOP, LAZY)),
    MAP_CONCURRENT(declarePeer("Gatherers.mapConcurrent", WINDOW, JdkPeers::openMapConcurrent)
            .withDescription(
                    "The JDK's ordered stream operator runs each call on a virtual thread, and counts a finished"
                            + " call against the limit until its result is emitted.")
            .withMigrationAdvice("Replace gather(mapConcurrent(limit, call)) with"
                    + " Strategy.pool(limit).map(inputs, Blocking.of(call)).join().")
            .withoutTraits(FAILS_FAST, NON_BLOCKING)
            .withFootnote(ADAPTER, CANCELS));

    private final String id = Identified.super.getId();
    private final Declaration declaration;

    Contender(Declaration declaration) {
        this.declaration = declaration;
    }

    public static List<Contender> listStrategies() {
        return Arrays.stream(values()).filter(contender -> !contender.isPeer()).toList();
    }

    /** The strategies that need nothing but a limit, without their variants. */
    public static List<Contender> listPlainStrategies() {
        return listStrategies().stream()
                .filter(strategy -> !strategy.isVariant() && !strategy.hasPrerequisite())
                .toList();
    }

    public static List<Contender> listPeers() {
        return Arrays.stream(values()).filter(Contender::isPeer).toList();
    }

    public static Optional<Contender> find(String id) {
        return Ids.find(Contender.class, id);
    }

    @Override
    public String getId() {
        return id;
    }

    @Override
    public String getLabel() {
        return Objects.requireNonNullElse(declaration.label, id);
    }

    /** What it does, in a sentence or two. */
    public String getDescription() {
        return declaration.description;
    }

    /** For an ordered operator, one sentence on the smallest change that turns it into a pool. */
    public Optional<String> findMigrationAdvice() {
        return Optional.ofNullable(declaration.migrationAdvice);
    }

    public boolean isPeer() {
        return declaration.strategy == null;
    }

    /** Whether it is another contender with one detail changed, so that an overview can leave it out. */
    public boolean isVariant() {
        return declaration.variantOf != null;
    }

    /** The options that a JVM needs to open it. */
    public List<String> getJvmOptions() {
        return declaration.adapter.getJvmOptions();
    }

    /** Why this JDK cannot run it even with {@link #getJvmOptions}, as a phrase that follows its name. */
    public Optional<String> findSkipReason() {
        return declaration.adapter.findSkipReason();
    }

    /** Whether it has the trait, which for {@link TraitFootnote#ADAPTER} may need the tests' extended adapter. */
    public boolean has(Trait trait) {
        return declaration.traits.contains(trait);
    }

    public Optional<TraitFootnote> findFootnote(Trait trait) {
        return Optional.ofNullable(declaration.footnotes.get(trait));
    }

    public boolean keepsResults() {
        return declaration.keepsResults;
    }

    public Scheduling getScheduling() {
        return declaration.scheduling;
    }

    public boolean breaksLimit() {
        return getScheduling() == Scheduling.UNLIMITED;
    }

    /** The maximum number of calls that it may have in flight. */
    public int getMaxInFlight(int limit) {
        return switch (getScheduling()) {
            case ONE_AT_A_TIME -> 1;
            case UNLIMITED -> Integer.MAX_VALUE;
            default -> limit;
        };
    }

    /** Whether it may call an input a second time. */
    public boolean repeatsCalls() {
        return getScheduling() == Scheduling.HEDGED;
    }

    /** The maximum number of calls that it may make for {@code inputCount} inputs. */
    public int getMaxCallCount(int inputCount) {
        return inputCount + (repeatsCalls() ? Math.max(1, (int) (Strategy.DEFAULT_EXTRA_CALLS * inputCount)) : 0);
    }

    public Optional<Prerequisite> findPrerequisite() {
        return Optional.ofNullable(declaration.prerequisite);
    }

    /** Whether it keeps the limit only if a call stops when it is cancelled. */
    public boolean reliesOnCancelling() {
        return declaration.prerequisite == Prerequisite.STOPS_WHEN_CANCELLED;
    }

    public boolean hasPrerequisite() {
        return findPrerequisite().isPresent();
    }

    /** Whether it overflows the stack, and then never completes, when a long job's stages are all already complete. */
    public boolean hangsOnCompletedStages() {
        return declaration.hangsOnCompletedStages;
    }

    /** The strategy that starts operations at the same times. */
    public Contender getSchedule() {
        return Objects.requireNonNullElse(declaration.sameScheduleAs, this);
    }

    public StrategyFor<? super Integer> createStrategy(Settings settings) {
        return declaration.strategy == null
                ? getSchedule().createStrategy(settings)
                : declaration.strategy.apply(settings);
    }

    /** Opens its cheapest form, which the benchmarks time. */
    public Runner open(Settings settings) {
        return declaration.adapter.open(settings);
    }

    private static Strategy createHedgedPool(Settings settings) {
        return Strategy.poolHedged(settings.limit(), settings.hedgeAge(), settings.timer());
    }
}
