package dev.inflight.page;

import com.samskivert.mustache.Mustache;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;

/** Mustache templates, which escape every value for HTML and SVG. Doubles are written as coordinates. */
public final class Templates {
    private Templates() {}

    /** Fills the template in the package of {@code owner}. */
    public static String fill(Class<?> owner, String name, Map<String, ?> values) {
        try (Reader template = openTemplate(owner, name)) {
            return Mustache.compiler()
                    .emptyStringIsFalse(true)
                    .withFormatter(value ->
                            value instanceof Double number ? Numbers.formatCoordinate(number) : value.toString())
                    .withLoader(partial -> openTemplate(owner, partial))
                    .compile(template)
                    .execute(values);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Reader openTemplate(Class<?> owner, String name) {
        return new InputStreamReader(
                Objects.requireNonNull(owner.getResourceAsStream(name + ".mustache"), name), StandardCharsets.UTF_8);
    }
}
