/** The file that records which inputs have succeeded. */
@NullMarked
package dev.inflight.internal.checkpoint;

import org.jspecify.annotations.NullMarked;
