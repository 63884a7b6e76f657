package dev.inflight.view;

import dev.inflight.contender.Contender;
import dev.inflight.contender.Trait;
import dev.inflight.contender.TraitFootnote;
import dev.inflight.page.Block;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The traits that the contract tests verify for each contender. */
final class BehaviourTable {
    private static final List<Contender> CONTENDERS = Arrays.stream(Contender.values())
            .filter(contender -> !contender.isVariant())
            .toList();

    private BehaviourTable() {}

    /** Returns the anchor of the contender's row; a variant has none. */
    static Optional<String> findAnchor(Contender contender) {
        return Optional.of(contender).filter(CONTENDERS::contains).map(Contender::getId);
    }

    static List<Block> createBlocks() {
        List<String> header = Stream.concat(
                        Stream.of("contender"), Arrays.stream(Trait.values()).map(Trait::getLabel))
                .toList();
        List<List<String>> lines = CONTENDERS.stream()
                .map(contender -> Stream.concat(
                                Stream.of(contender.getLabel()),
                                Arrays.stream(Trait.values()).map(trait -> formatCell(contender, trait)))
                        .toList())
                .toList();
        Map<Integer, String> anchors =
                CONTENDERS.stream().collect(Collectors.toMap(CONTENDERS::indexOf, Contender::getId));
        return List.of(
                new Block.Paragraph("A test verifies every yes and every no. A yes means:"),
                new Block.Bullets(Arrays.stream(Trait.values())
                        .map(trait -> trait.getLabel() + ": " + trait.getDescription())
                        .toList()),
                new Block.Table(header, lines, Map.of(), Map.of(), anchors),
                new Block.Bullets(Arrays.stream(TraitFootnote.values())
                        .map(footnote -> footnote.getLabel() + ": " + footnote.getDescription())
                        .toList()),
                new Block.Paragraph("Adapter code that costs time is tested, but left out of the form that is timed."),
                new Block.Details(
                        "What each contender does",
                        List.of(new Block.Table(
                                List.of("contender", "what it does"),
                                Arrays.stream(Contender.values())
                                        .map(contender -> List.of(contender.getLabel(), contender.getDescription()))
                                        .toList()))));
    }

    private static String formatCell(Contender contender, Trait trait) {
        return (contender.has(trait) ? "yes" : "no")
                + contender
                        .findFootnote(trait)
                        .map(footnote -> " (" + footnote.getLabel() + ")")
                        .orElse("");
    }
}
