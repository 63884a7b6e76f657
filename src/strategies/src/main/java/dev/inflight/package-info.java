/** Runs asynchronous calls with a limit on how many are in flight. Start at {@link dev.inflight.Strategy}. */
@NullMarked
package dev.inflight;

import org.jspecify.annotations.NullMarked;
