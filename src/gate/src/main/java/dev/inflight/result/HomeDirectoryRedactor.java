package dev.inflight.result;

import java.util.List;
import java.util.regex.Pattern;

/** Replaces home directories, which contain user names, in text that may be published. */
public final class HomeDirectoryRedactor {
    /** A user's name may hold spaces, but only where a further separator shows its end. */
    private static final Pattern HOME = Pattern.compile("(?:[A-Za-z]:)?(?:/home|/Users|\\\\{1,2}[Uu]sers)[\\\\/]{1,2}"
            + "(?:[^\\\\/\"=:,]{1,64}(?=[\\\\/])|[^\\\\/\\s\"]+)|(?<![\\w.])/root(?=/)");

    private HomeDirectoryRedactor() {}

    /** The text before, between and after the home directories in it. */
    public static List<String> splitAtHomeDirectories(String text) {
        return List.of(HOME.split(text, -1));
    }

    public static String redact(String text) {
        // Every row repeats its JVM arguments, and matching HOME at each index would take half the time to read them.
        boolean mayMatch = text.contains("/home") || text.contains("sers") || text.contains("/root");
        return mayMatch ? HOME.matcher(text).replaceAll("~") : text;
    }
}
