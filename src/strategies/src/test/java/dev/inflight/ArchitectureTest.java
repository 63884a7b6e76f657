package dev.inflight;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.Utf8Entry;
import java.lang.classfile.instruction.FieldInstruction;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The dependencies among the library's internal classes, read from their class files. */
class ArchitectureTest {
    private static final List<String> LAYERS = List.of(
            "concurrent", "adaptive", "quota", "operation", "limit", "source", "schedule", "sink", "checkpoint", "job");
    private static final int MAX_FILES_PER_PACKAGE = 25;
    private static final int MAX_CYCLE_SIZE = 5;
    /** A nested class counts as its top-level class. */
    private static final Pattern INTERNAL_CLASS = Pattern.compile("dev/inflight/internal/(\\w+/\\w+)");

    @Test
    void internalPackagesDependInOneDirection() throws IOException {
        Map<String, Set<String>> dependencies = readDependencies();

        assertThat(dependencies.get("job/JobExecution")).contains("concurrent/SerialEventQueue");
        dependencies.forEach((user, usedClasses) -> assertThat(usedClasses)
                .as("classes that %s uses", user)
                .allMatch(used -> getLayer(used) >= 0 && getLayer(used) <= getLayer(user)));
    }

    @Test
    void noCycleHasMoreThanAHandfulOfClasses() throws IOException {
        Map<String, Set<String>> dependencies = readDependencies();

        assertThat(dependencies.keySet())
                .allSatisfy(name -> assertThat(findCycle(dependencies, name)).hasSizeLessThanOrEqualTo(MAX_CYCLE_SIZE));
    }

    @Test
    void noPackageOutgrowsItsBound() throws IOException {
        Map<Integer, Long> fileCountsByLayer = readDependencies().keySet().stream()
                .collect(Collectors.groupingBy(ArchitectureTest::getLayer, Collectors.counting()));

        assertThat(fileCountsByLayer).hasSameSizeAs(LAYERS);
        // One more file is package-info.java.
        assertThat(fileCountsByLayer.values()).allMatch(count -> count < MAX_FILES_PER_PACKAGE);
    }

    @Test
    void onlyItsOwnClassWritesAField() throws IOException {
        List<String> foreignWrites = new ArrayList<>();
        for (ClassModel model : readClasses()) {
            String writer = findClassNames(model.thisClass().asInternalName()).getFirst();
            model.methods().stream()
                    .flatMap(method -> method.code().stream())
                    .flatMap(CodeModel::elementStream)
                    .forEach(element -> {
                        if (element instanceof FieldInstruction access
                                && (access.opcode() == Opcode.PUTFIELD || access.opcode() == Opcode.PUTSTATIC)
                                && !findClassNames(access.owner().asInternalName())
                                        .contains(writer)) {
                            foreignWrites.add(writer + " writes " + access.field());
                        }
                    });
        }

        assertThat(foreignWrites).isEmpty();
    }

    @Test
    void aCycleIsFound() {
        Map<String, Set<String>> dependencies = Map.of("a", Set.of("b"), "b", Set.of("c"), "c", Set.of("a", "d"));

        assertThat(findCycle(dependencies, "a")).containsExactlyInAnyOrder("a", "b", "c");
    }

    private static int getLayer(String className) {
        return LAYERS.indexOf(className.substring(0, className.indexOf('/')));
    }

    private static List<String> findCycle(Map<String, Set<String>> dependencies, String start) {
        return findReachable(dependencies, start).stream()
                .filter(other -> findReachable(dependencies, other).contains(start))
                .toList();
    }

    private static Set<String> findReachable(Map<String, Set<String>> dependencies, String start) {
        Set<String> reached = new HashSet<>();
        Deque<String> pending = new ArrayDeque<>(List.of(start));
        while (!pending.isEmpty()) {
            dependencies.getOrDefault(pending.pop(), Set.of()).stream()
                    .filter(reached::add)
                    .forEach(pending::push);
        }
        return reached;
    }

    private static Map<String, Set<String>> readDependencies() throws IOException {
        Map<String, Set<String>> dependencies = new TreeMap<>();
        for (ClassModel model : readClasses()) {
            Set<String> used = dependencies.computeIfAbsent(
                    findClassNames(model.thisClass().asInternalName()).getFirst(), _ -> new HashSet<>());
            for (var entry : model.constantPool()) {
                if (entry instanceof Utf8Entry text) {
                    used.addAll(findClassNames(text.stringValue()));
                }
            }
        }
        return dependencies;
    }

    private static List<ClassModel> readClasses() throws IOException {
        Path classDirectory = Path.of(URI.create(Strategy.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString()));
        List<ClassModel> classes = new ArrayList<>();
        try (Stream<Path> files = Files.walk(classDirectory.resolve("dev/inflight/internal"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                classes.add(ClassFile.of().parse(file));
            }
        }
        return classes;
    }

    private static List<String> findClassNames(String text) {
        return INTERNAL_CLASS
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
