package dev.inflight.gate;

import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.result.HomeDirectoryRedactor;
import dev.inflight.result.Key;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** A report around a table of verdicts, which is the layout of both a comparison and a trend. */
public abstract class VerdictView {
    /**
     * A row of the table.
     *
     * @param link the anchor that its first cell points to, or empty
     */
    public record TableRow(List<String> cells, Verdict verdict, int exitCode, boolean collapsed, String link) {}

    private final List<String> header;
    private final boolean omitsPackage;

    protected VerdictView(List<String> header, List<Key> keys) {
        this.header = header;
        omitsPackage = keys.stream().map(Key::getShortName).distinct().count()
                == keys.stream().map(Key::benchmark).distinct().count();
    }

    public abstract String toJson();

    /** Worst first. */
    protected abstract List<TableRow> createRows();

    /** Returns a mutable list. */
    protected abstract List<Block> createDocument(List<Block> table);

    /** Collapses the unchanged rows. A table has every row that fails the gate, and others up to {@code rowLimit}. */
    public final List<Block> toBlocks(int rowLimit) {
        List<TableRow> rows = createRows();
        List<TableRow> collapsed = rows.stream().filter(TableRow::collapsed).toList();
        List<Block> blocks = createDocument(createTable(
                rows.stream().filter(Predicate.not(TableRow::collapsed)).toList(), rowLimit));
        if (!collapsed.isEmpty()) {
            String subject = Numbers.formatCount(collapsed.size(), "row") + (collapsed.size() == 1 ? " is" : " are");
            String verdicts =
                    collapsed.getLast().verdict() == Verdict.REMOVED ? " unchanged or long removed." : " unchanged.";
            blocks.add(new Block.Details(subject + verdicts, createTable(collapsed, rowLimit)));
        }
        return blocks;
    }

    /** Lists every row in one table. */
    public final List<Block> createExpandedBlocks() {
        return createDocument(createTable(createRows(), Integer.MAX_VALUE));
    }

    /** Omits the package if that is unambiguous. */
    protected final String formatName(Key key, MetricSpec metric) {
        return (omitsPackage ? key.getShortName() : key.benchmark()) + " " + key.getVariant() + metric.getLabelSuffix();
    }

    /** Appends an object with the fields that identify a row and a metric. */
    protected static ObjectNode addJsonRow(ObjectNode report, Key key, MetricSpec metric) {
        ObjectNode row = report.withArrayProperty("rows").addObject();
        row.put("benchmark", key.benchmark()).put("mode", key.mode()).put("threads", key.threads());
        ObjectNode params = row.putObject("params");
        key.params().forEach((name, value) -> params.put(name, HomeDirectoryRedactor.redact(value)));
        if (key.occurrence() > 1) {
            row.put("occurrence", key.occurrence());
        }
        return row.put("metric", metric.name());
    }

    /** JSON has no NaN or infinity, so they become null. */
    protected static @Nullable Double toJsonNumber(double value) {
        return Double.isFinite(value) ? value : null;
    }

    private List<Block> createTable(List<TableRow> rows, int rowLimit) {
        List<List<String>> cells = new ArrayList<>();
        Map<Integer, Block.Tone> tones = new HashMap<>();
        Map<Integer, String> links = new HashMap<>();
        for (TableRow row : rows) {
            if (row.exitCode() != Comparison.PASSED) {
                tones.put(cells.size(), row.exitCode() == Comparison.FAILED ? Block.Tone.BAD : Block.Tone.DOUBTFUL);
            } else if (cells.size() >= rowLimit) {
                continue;
            } else if (row.verdict() == Verdict.IMPROVEMENT) {
                tones.put(cells.size(), Block.Tone.GOOD);
            }
            links.put(cells.size(), row.link());
            cells.add(row.cells());
        }
        List<Block> blocks = new ArrayList<>();
        if (!cells.isEmpty()) {
            blocks.add(new Block.Table(header, cells, tones, links, Map.of()));
        }
        if (cells.size() < rows.size()) {
            blocks.add(new Block.Paragraph((rows.size() - cells.size()) + " more pass; --all lists them."));
        }
        return blocks;
    }
}
