/** The command line. */
@NullMarked
package dev.inflight.cli;

import org.jspecify.annotations.NullMarked;
