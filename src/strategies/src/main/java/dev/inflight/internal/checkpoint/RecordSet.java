package dev.inflight.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * The records of a checkpoint in 15 bytes each, whatever their length: an open-addressing table of 95 bits of their SHA-256.
 * Not thread-safe.
 */
final class RecordSet {
    private static final double LOAD_FACTOR = 0.8;

    private final MessageDigest digest;
    private final long[] firstHashes;
    /** Odd, or 0 in an empty slot. */
    private final int[] secondHashes;

    RecordSet(long maxSize) throws NoSuchAlgorithmException {
        digest = MessageDigest.getInstance("SHA-256");
        firstHashes = new long[Math.toIntExact((long) (maxSize / LOAD_FACTOR) + 1)];
        secondHashes = new int[firstHashes.length];
    }

    void add(String record) {
        ByteBuffer hash = ByteBuffer.wrap(digest.digest(record.getBytes(UTF_8)));
        int slot = findSlot(hash);
        firstHashes[slot] = hash.getLong(0);
        secondHashes[slot] = hash.getInt(Long.BYTES) | 1;
    }

    boolean contains(String record) {
        return secondHashes[findSlot(ByteBuffer.wrap(digest.digest(record.getBytes(UTF_8))))] != 0;
    }

    /** Returns the slot that has the hash, or else the empty one where it belongs. */
    private int findSlot(ByteBuffer hash) {
        int slot = Math.floorMod(hash.getLong(0), firstHashes.length);
        while (secondHashes[slot] != 0
                && (firstHashes[slot] != hash.getLong(0) || secondHashes[slot] != (hash.getInt(Long.BYTES) | 1))) {
            slot = (slot + 1) % firstHashes.length;
        }
        return slot;
    }
}
