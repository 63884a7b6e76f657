/** The file that records which inputs have succeeded. */
package dev.inflight.internal.checkpoint;
