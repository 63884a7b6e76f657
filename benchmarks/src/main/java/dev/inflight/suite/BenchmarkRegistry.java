package dev.inflight.suite;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.openjdk.jmh.runner.BenchmarkList;
import org.openjdk.jmh.runner.BenchmarkListEntry;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The benchmark classes that JMH's annotation processor found, each with the result of its {@code describe()}. */
public final class BenchmarkRegistry {
    private static final Map<String, BenchmarkDescriptor> DESCRIPTORS = findEntries(List.of(), List.of()).stream()
            .map(BenchmarkListEntry::getUserClassQName)
            .distinct()
            .collect(Collectors.toMap(Function.identity(), BenchmarkRegistry::loadDescriptor));

    private BenchmarkRegistry() {}

    /** Returns JMH's entries for the methods that match the patterns. No {@code includes} matches all. */
    public static Set<BenchmarkListEntry> findEntries(List<String> includes, List<String> excludes) {
        PrintStream discarded = new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8);
        return BenchmarkList.defaultList()
                .find(OutputFormatFactory.createFormatInstance(discarded, VerboseMode.SILENT), includes, excludes);
    }

    /** Returns empty for a class of another suite. */
    public static Optional<BenchmarkDescriptor> findDescriptor(String qualifiedClassName) {
        return Optional.ofNullable(DESCRIPTORS.get(qualifiedClassName));
    }

    private static BenchmarkDescriptor loadDescriptor(String className) {
        try {
            return (BenchmarkDescriptor)
                    Class.forName(className).getDeclaredMethod("describe").invoke(null);
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(
                    className + " must declare public static BenchmarkDescriptor describe()", e);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(className + ".describe() failed: " + e.getCause(), e);
        }
    }
}
