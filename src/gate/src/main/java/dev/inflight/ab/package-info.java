/** Compares two JMH jars in interleaved forks. */
@NullMarked
package dev.inflight.ab;

import org.jspecify.annotations.NullMarked;
