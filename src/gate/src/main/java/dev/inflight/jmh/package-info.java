/** What any run of JMH needs: its arguments, a description of the machine, and exclusive use of it. */
@NullMarked
package dev.inflight.jmh;

import org.jspecify.annotations.NullMarked;
