package dev.inflight.contender;

import dev.inflight.StrategyFor;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The properties of one {@link Contender}. By default it has every trait. */
final class Declaration {
    final Scheduling scheduling;
    final Set<Trait> traits = EnumSet.allOf(Trait.class);
    final Map<Trait, TraitFootnote> footnotes = new EnumMap<>(Trait.class);
    Adapter adapter;
    String description;
    boolean keepsResults = true;
    boolean hangsOnCompletedStages;

    @Nullable
    String label;

    @Nullable
    Function<Settings, StrategyFor<? super Integer>> strategy;

    @Nullable
    Contender sameScheduleAs;

    @Nullable
    Contender variantOf;

    @Nullable
    Prerequisite prerequisite;

    @Nullable
    String migrationAdvice;

    private Declaration(Scheduling scheduling, Adapter adapter) {
        this.scheduling = scheduling;
        this.adapter = adapter;
        this.description = scheduling.getDescription();
    }

    static Declaration declareStrategy(
            Scheduling scheduling, Function<Settings, StrategyFor<? super Integer>> strategy) {
        Declaration declaration = new Declaration(scheduling, settings -> strategy.apply(settings)::map);
        declaration.strategy = strategy;
        return declaration;
    }

    /** A strategy, run with {@code forEach}. */
    static Declaration declareForEachVariant(Contender original) {
        Declaration declaration = declareStrategy(original.getScheduling(), original::createStrategy)
                .asVariantOf(original);
        declaration.adapter = settings -> {
            StrategyFor<? super Integer> strategy = original.createStrategy(settings);
            return (inputs, operation) -> strategy.forEach(inputs, operation).thenApply(_ -> List.of());
        };
        declaration.sameScheduleAs = original;
        declaration.keepsResults = false;
        return declaration.withoutTraits(Trait.KEEPS_NULLS);
    }

    /** @param schedule the strategy that starts calls at the same times */
    static Declaration declarePeer(String label, Contender schedule, Adapter adapter) {
        Declaration peer = new Declaration(schedule.getScheduling(), adapter);
        peer.label = label;
        peer.sameScheduleAs = schedule;
        return schedule.has(Trait.REFILLS) ? peer : peer.withoutTraits(Trait.REFILLS);
    }

    Declaration withDescription(String sentence) {
        description = sentence;
        return this;
    }

    Declaration withoutTraits(Trait... absent) {
        List.of(absent).forEach(traits::remove);
        return this;
    }

    Declaration withFootnote(TraitFootnote footnote, Trait... annotatedTraits) {
        List.of(annotatedTraits).forEach(trait -> footnotes.put(trait, footnote));
        return this;
    }

    Declaration withPrerequisite(Prerequisite required) {
        prerequisite = required;
        return this;
    }

    Declaration asVariantOf(Contender original) {
        variantOf = original;
        return this;
    }

    Declaration withHangOnCompletedStages() {
        hangsOnCompletedStages = true;
        return this;
    }

    Declaration withMigrationAdvice(String sentence) {
        migrationAdvice = sentence;
        return this;
    }
}
