/** Real strategies on the simulated clock. */
@NullMarked
package dev.inflight.simulation;

import org.jspecify.annotations.NullMarked;
