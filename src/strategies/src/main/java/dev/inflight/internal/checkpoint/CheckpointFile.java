package dev.inflight.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * A checkpoint's file. Format 1 is UTF-8 text with LF line ends: the line {@code inflight-checkpoint 1}, and then one line for
 * each success, with the CRC-32C of the encoded id as 8 hexadecimal digits, a space and the encoded id. Encoding replaces each
 * backslash, control character below U+0020 and surrogate by a backslash and 4 hexadecimal digits.
 *
 * <p>A line that is incomplete or fails its checksum is ignored, so damage can repeat an input but never skip one.
 */
final class CheckpointFile implements Closeable {
    private interface RecordVisitor {
        void visitRecord(byte[] buffer, int start, int end);
    }

    private static final String FORMAT_NAME = "inflight-checkpoint ";
    private static final String HEADER = FORMAT_NAME + "1\n";
    private static final int CHECKSUM_LENGTH = 8;
    private static final int ID_OFFSET = CHECKSUM_LENGTH + 1;
    private static final int READ_BUFFER_SIZE = 1 << 16;
    private static final HexFormat HEX = HexFormat.of();

    private final Path path;
    private final FileChannel channel;
    private final CRC32C checksum = new CRC32C();
    private final ByteArrayOutputStream batch = new ByteArrayOutputStream();

    CheckpointFile(Path path) throws IOException {
        this.path = path;
        channel = FileChannel.open(path, READ, WRITE);
    }

    static byte[] encodeId(String id) {
        StringBuilder escaped = null;
        for (int index = 0; index < id.length(); index++) {
            char character = id.charAt(index);
            if (character < ' ' || character == '\\' || Character.isSurrogate(character)) {
                escaped = escaped == null ? new StringBuilder().append(id, 0, index) : escaped;
                escaped.append('\\').append(HEX.toHexDigits(character));
            } else if (escaped != null) {
                escaped.append(character);
            }
        }
        return (escaped == null ? id : escaped.toString()).getBytes(UTF_8);
    }

    /** Locks the file against other processes, returns its ids, and truncates an incomplete last line. */
    IdSet lockAndReadIds() throws IOException {
        if (channel.tryLock() == null) {
            throw createError("the checkpoint is in use by another process");
        }
        checkHeader();
        int[] recordCount = {0};
        long endPosition = readRecords((_, _, _) -> recordCount[0] = Math.incrementExact(recordCount[0]));
        IdSet ids = new IdSet(recordCount[0]);
        readRecords((buffer, start, end) -> {
            if (hasValidChecksum(buffer, start, end)) {
                ids.add(buffer, start + ID_OFFSET, end);
            }
        });
        channel.truncate(endPosition).position(endPosition);
        return ids;
    }

    /** Once this returns, the ids survive the end of the process. */
    void appendIds(List<String> ids) throws IOException {
        batch.reset();
        for (String id : ids) {
            byte[] encoded = encodeId(id);
            batch.writeBytes(
                    HEX.toHexDigits(computeChecksum(encoded, 0, encoded.length)).getBytes(UTF_8));
            batch.write(' ');
            batch.writeBytes(encoded);
            batch.write('\n');
        }
        writeFully(batch.toByteArray());
    }

    /** Once this returns, the ids survive a power failure. */
    void forceToStorage() throws IOException {
        channel.force(false);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    /** Writes the header if the file is empty or ends within it. */
    private void checkHeader() throws IOException {
        String start = new String(Channels.newInputStream(channel).readNBytes(HEADER.length()), UTF_8);
        if (!HEADER.startsWith(start)) {
            throw createError(
                    start.matches(FORMAT_NAME + "\\d[\\d\\n]")
                            ? "the checkpoint's format is not version 1; use the release that wrote it"
                            : "not a checkpoint, or an editor has changed it: the file does not start with \""
                                    + HEADER.strip() + "\" and LF");
        }
        if (start.length() < HEADER.length()) {
            channel.position(0);
            writeFully(HEADER.getBytes(UTF_8));
            forceToStorage();
        }
    }

    /** Visits each complete line that is long enough to be a record, and returns the position after the last LF. */
    private long readRecords(RecordVisitor visitor) throws IOException {
        long linePosition = HEADER.length();
        ByteBuffer buffer = ByteBuffer.allocate(READ_BUFFER_SIZE);
        while (channel.read(buffer, linePosition + buffer.position()) >= 0) {
            byte[] bytes = buffer.array();
            int length = buffer.position();
            int lineStart = visitLines(bytes, length, visitor);
            linePosition += lineStart;
            buffer.flip().position(lineStart).compact();
            if (!buffer.hasRemaining()) {
                buffer = ByteBuffer.wrap(Arrays.copyOf(bytes, Math.multiplyExact(2, length)))
                        .position(length);
            }
        }
        return linePosition;
    }

    /** Returns the index after the last LF. */
    private static int visitLines(byte[] bytes, int length, RecordVisitor visitor) {
        int lineStart = 0;
        for (int end = findLineEnd(bytes, 0, length); end < length; end = findLineEnd(bytes, lineStart, length)) {
            if (end - lineStart >= ID_OFFSET) {
                visitor.visitRecord(bytes, lineStart, end);
            }
            lineStart = end + 1;
        }
        return lineStart;
    }

    private static int findLineEnd(byte[] bytes, int start, int length) {
        int index = start;
        while (index < length && bytes[index] != '\n') {
            index++;
        }
        return index;
    }

    private boolean hasValidChecksum(byte[] buffer, int start, int end) {
        byte[] expected =
                HEX.toHexDigits(computeChecksum(buffer, start + ID_OFFSET, end)).getBytes(UTF_8);
        return Arrays.equals(buffer, start, start + CHECKSUM_LENGTH, expected, 0, CHECKSUM_LENGTH);
    }

    private int computeChecksum(byte[] buffer, int start, int end) {
        checksum.reset();
        checksum.update(buffer, start, end - start);
        return (int) checksum.getValue();
    }

    private void writeFully(byte[] bytes) throws IOException {
        for (ByteBuffer buffer = ByteBuffer.wrap(bytes); buffer.hasRemaining(); ) {
            channel.write(buffer);
        }
    }

    private FileSystemException createError(String reason) {
        return new FileSystemException(path.toString(), null, reason);
    }
}
