package dev.inflight.contender;

import java.util.List;
import java.util.Optional;

/**
 * Loads an adapter that uses a preview API when it is opened, so that no other contender needs {@link #JVM_OPTIONS}. The
 * JVM loads such a class only on the release that compiled it.
 */
record PreviewAdapter(String simpleClassName) implements Adapter {
    private static final List<String> JVM_OPTIONS = List.of("--enable-preview");

    /** The profiles in this module's POM name the same release. */
    private static final int JAVA_RELEASE = 25;

    @Override
    public List<String> getJvmOptions() {
        return JVM_OPTIONS;
    }

    @Override
    public Optional<String> findSkipReason() {
        return findSkipReason(Runtime.version().feature());
    }

    Optional<String> findSkipReason(int runtimeRelease) {
        String requirement = "uses a preview API of Java " + JAVA_RELEASE;
        if (runtimeRelease != JAVA_RELEASE) {
            return Optional.of(requirement + ", which Java " + runtimeRelease + " cannot load");
        }
        return PreviewAdapter.class.getResource(simpleClassName + ".class") == null
                ? Optional.of(requirement + ", and the jar was built on another JDK")
                : Optional.empty();
    }

    @Override
    public Runner open(Settings settings) {
        try {
            return Class.forName(PreviewAdapter.class.getPackageName() + "." + simpleClassName)
                    .asSubclass(Adapter.class)
                    .getDeclaredConstructor()
                    .newInstance()
                    .open(settings);
        } catch (ReflectiveOperationException | UnsupportedClassVersionError e) {
            String reason = findSkipReason().orElse("needs the JVM option " + String.join(" ", JVM_OPTIONS));
            throw new IllegalStateException(simpleClassName + " " + reason, e);
        }
    }
}
