package dev.inflight.internal.checkpoint;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A set of encoded ids that takes 15 bytes for each, whatever its length: an open-addressing table of fingerprints. Not
 * thread-safe.
 *
 * <p>A fingerprint is the id as a polynomial modulo 2^61 - 1, evaluated at two random points; 31 bits of the second value are
 * kept. Any two different ids of 100 bytes match with a probability below 1e-24. SHA-256 would double the time of a rerun.
 */
final class IdSet {
    private static final long PRIME = (1L << 61) - 1;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
    private static final double LOAD_FACTOR = 0.8;

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    private final long firstPoint = ThreadLocalRandom.current().nextLong(PRIME);
    private final long secondPoint = ThreadLocalRandom.current().nextLong(PRIME);
    private final long[] firstHashes;
    /** Odd, or 0 in an empty slot. */
    private final int[] secondHashes;

    IdSet(int maxSize) {
        int capacity = Math.toIntExact((long) (maxSize / LOAD_FACTOR) + 1);
        firstHashes = new long[capacity];
        secondHashes = new int[capacity];
    }

    void add(byte[] buffer, int start, int end) {
        long firstHash = evaluatePolynomial(buffer, start, end, firstPoint);
        int secondHash = computeSecondHash(buffer, start, end);
        int slot = findSlot(firstHash, secondHash);
        firstHashes[slot] = firstHash;
        secondHashes[slot] = secondHash;
    }

    boolean contains(byte[] encodedId) {
        long firstHash = evaluatePolynomial(encodedId, 0, encodedId.length, firstPoint);
        return secondHashes[findSlot(firstHash, computeSecondHash(encodedId, 0, encodedId.length))] != 0;
    }

    /** Returns the slot that has the fingerprint, or else the empty one where it belongs. */
    private int findSlot(long firstHash, int secondHash) {
        // Consecutive ids have evenly spaced hashes, which could cluster unless they are mixed.
        int slot =
                (int) Math.unsignedMultiplyHigh((firstHash ^ (firstHash >>> 29)) * GOLDEN_RATIO, secondHashes.length);
        while (secondHashes[slot] != 0 && (firstHashes[slot] != firstHash || secondHashes[slot] != secondHash)) {
            slot = slot + 1 == secondHashes.length ? 0 : slot + 1;
        }
        return slot;
    }

    private int computeSecondHash(byte[] buffer, int start, int end) {
        return (int) evaluatePolynomial(buffer, start, end, secondPoint) | 1;
    }

    /** The coefficients are the length plus 1, each whole word of 4 bytes, and each remaining byte. */
    private static long evaluatePolynomial(byte[] buffer, int start, int end, long point) {
        long value = multiplyModPrime(end - start + 1L, point);
        int index = start;
        for (; index <= end - Integer.BYTES; index += Integer.BYTES) {
            value = multiplyModPrime(value + Integer.toUnsignedLong((int) WORDS.get(buffer, index)), point);
        }
        for (; index < end; index++) {
            value = multiplyModPrime(value + Byte.toUnsignedLong(buffer[index]), point);
        }
        return value;
    }

    /** Returns a number below 2^61 + 4 that is congruent to the product, for a {@code value} below 2^62. */
    private static long multiplyModPrime(long value, long point) {
        long low = value * point;
        long sum = (low & PRIME) + ((Math.multiplyHigh(value, point) << 3) | (low >>> 61));
        return (sum & PRIME) + (sum >>> 61);
    }
}
