/** Our strategies and their peers, behind one interface. */
@NullMarked
package dev.inflight.contender;

import org.jspecify.annotations.NullMarked;
