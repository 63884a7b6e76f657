/** Matches the rows of two results and tests them for regressions. */
@NullMarked
package dev.inflight.gate;

import org.jspecify.annotations.NullMarked;
