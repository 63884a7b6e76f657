/** The commands of the gate, and what runs any command. */
@NullMarked
package dev.inflight.gate.cli;

import org.jspecify.annotations.NullMarked;
