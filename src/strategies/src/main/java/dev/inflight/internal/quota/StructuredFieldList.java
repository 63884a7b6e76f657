package dev.inflight.internal.quota;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the subset of RFC 9651 that the IETF's rate-limit headers use: a list of items with parameters. */
final class StructuredFieldList {
    private static final String BARE_ITEM = "\"(?:[^\"\\\\]++|\\\\.)*+\"|[^\\s\",;]++";
    private static final Pattern ITEM = Pattern.compile("(?:^|\\s*+,\\s*+)(" + BARE_ITEM + ")");
    private static final Pattern PARAMETER = Pattern.compile(";\\s*+([a-z*][a-z0-9_.*-]*+)(?:=(" + BARE_ITEM + "))?");

    private StructuredFieldList() {}

    /** Returns each item's parameters, unquoted and renamed by {@code aliases}, or empty if {@code text} is malformed. */
    static Optional<Map<String, Map<String, String>>> parseItems(String text, Map<String, String> aliases) {
        Map<String, Map<String, String>> items = new LinkedHashMap<>();
        Matcher item = ITEM.matcher(text).useAnchoringBounds(false);
        Matcher parameter = PARAMETER.matcher(text);
        int offset = 0;
        while (offset < text.length()) {
            if (!item.region(offset, text.length()).lookingAt()) {
                return Optional.empty();
            }
            Map<String, String> parameters = new HashMap<>();
            items.put(removeQuotes(item.group(1)), parameters);
            offset = item.end();
            while (parameter.region(offset, text.length()).lookingAt()) {
                String key = aliases.getOrDefault(parameter.group(1), parameter.group(1));
                parameters.putIfAbsent(key, removeQuotes(Objects.requireNonNullElse(parameter.group(2), "")));
                offset = parameter.end();
            }
        }
        return Optional.of(items);
    }

    private static String removeQuotes(String text) {
        return text.startsWith("\"") ? text.substring(1, text.length() - 1) : text;
    }
}
