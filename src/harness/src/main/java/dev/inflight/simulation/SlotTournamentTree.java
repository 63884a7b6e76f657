package dev.inflight.simulation;

/**
 * The time at which each slot of a limit becomes free. This is the inner loop of every model, so it is a tournament tree
 * and not a heap: the path from a leaf to the root is fixed, and is traversed without a branch. Times are stored as the
 * bits of non-negative doubles, which have the same order.
 */
final class SlotTournamentTree {
    /** The root is at index 1, and the slots are the second half. Each node holds the minimum of its subtree. */
    private final long[] timeBits;

    /** The slot that each node's time belongs to. */
    private final int[] winners;

    /** Every slot is free at time 0. */
    SlotTournamentTree(int slotCount) {
        timeBits = new long[2 * slotCount];
        winners = new int[2 * slotCount];
        for (int node = 2 * slotCount - 1; node > 0; node--) {
            winners[node] = node >= slotCount ? node : winners[2 * node];
        }
    }

    int getEarliestSlot() {
        return winners[1];
    }

    double getEarliestFreeNanos() {
        return Double.longBitsToDouble(timeBits[1]);
    }

    void occupyUntil(int slot, double nanos) {
        long time = Double.doubleToRawLongBits(nanos);
        int winner = slot;
        timeBits[slot] = time;
        for (int node = slot; node > 1; node >>= 1) {
            long difference = timeBits[node ^ 1] - time;
            long siblingMask = difference >> 63;
            time += difference & siblingMask;
            winner += (winners[node ^ 1] - winner) & (int) siblingMask;
            timeBits[node >> 1] = time;
            winners[node >> 1] = winner;
        }
    }
}
