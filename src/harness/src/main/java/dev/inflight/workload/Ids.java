package dev.inflight.workload;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Looks up the constants of an {@link Identified} enum. */
public final class Ids {
    private static final Pattern WORD_START = Pattern.compile("_(.)");

    private Ids() {}

    public static List<String> listAll(Class<? extends Identified> type) {
        return Arrays.stream(type.getEnumConstants()).map(Identified::getId).toList();
    }

    public static <E extends Identified> Optional<E> find(Class<E> type, String id) {
        return Arrays.stream(type.getEnumConstants())
                .filter(constant -> constant.getId().equals(id))
                .findFirst();
    }

    public static <E extends Identified> E get(Class<E> type, String id) {
        return find(type, id).orElseThrow(() -> new IllegalArgumentException(id + " is not in " + listAll(type)));
    }

    /** Returns an unknown {@code id} itself, since an old result file can hold one. */
    public static String getLabel(Class<? extends Identified> type, String id) {
        return find(type, id).map(Identified::getLabel).orElse(id);
    }

    static String toCamelCase(String name) {
        return WORD_START
                .matcher(name.toLowerCase(Locale.ROOT))
                .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT));
    }
}
