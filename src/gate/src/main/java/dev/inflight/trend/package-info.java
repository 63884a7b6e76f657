/** Change points and gradual drift in a series of JMH results. */
@NullMarked
package dev.inflight.trend;

import org.jspecify.annotations.NullMarked;
