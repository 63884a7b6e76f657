import org.jspecify.annotations.NullMarked;

/** Runs asynchronous calls with a limit on how many are in flight. Start at {@link dev.inflight.Strategy}. */
@NullMarked
module dev.inflight {
    // Not transitive: users would then need JSpecify to compile.
    requires static org.jspecify;
    requires transitive java.net.http;

    exports dev.inflight;
    exports dev.inflight.http;
    exports dev.inflight.spi;
}
