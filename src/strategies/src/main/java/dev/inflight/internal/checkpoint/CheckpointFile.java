package dev.inflight.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * A checkpoint's file. Format 1 is UTF-8 text with LF line ends: the line {@code inflight-checkpoint 1}, and then one record for
 * each success, with the CRC-32C of the encoded id as 8 hexadecimal digits, a space and the encoded id. Encoding replaces each
 * backslash, control character below U+0020 and surrogate by a backslash and 4 hexadecimal digits.
 *
 * <p>An input is skipped only if a line equals its whole record, so damage can repeat an input but never skip one.
 */
final class CheckpointFile implements Closeable {
    private static final String FORMAT_NAME = "inflight-checkpoint ";
    private static final String HEADER = FORMAT_NAME + "1\n";

    private final Path path;
    private final FileChannel channel;

    CheckpointFile(Path path) throws IOException {
        this.path = path;
        channel = FileChannel.open(path, READ, WRITE);
    }

    static String formatRecord(String id) {
        StringBuilder encoded = new StringBuilder(id.length());
        for (char character : id.toCharArray()) {
            if (character < ' ' || character == '\\' || Character.isSurrogate(character)) {
                encoded.append('\\').append(HexFormat.of().toHexDigits(character));
            } else {
                encoded.append(character);
            }
        }
        CRC32C checksum = new CRC32C();
        checksum.update(encoded.toString().getBytes(UTF_8));
        return HexFormat.of().toHexDigits((int) checksum.getValue()) + " " + encoded;
    }

    /** Locks the file against other processes, truncates an incomplete last line, and returns the records. */
    RecordSet lockAndReadRecords() throws IOException, NoSuchAlgorithmException {
        if (channel.tryLock() == null) {
            throw new FileSystemException(path.toString(), null, "the checkpoint is in use by another process");
        }
        checkHeader();
        long size = channel.size();
        for (ByteBuffer last = ByteBuffer.allocate(1);
                channel.read(last.clear(), size - 1) > 0 && last.get(0) != '\n'; ) {
            size--;
        }
        channel.truncate(size);
        try {
            RecordSet records = new RecordSet(readLines().count());
            readLines().forEach(records::add);
            return records;
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** Once this returns, the text survives the end of the process. */
    void append(String text) throws IOException {
        Channels.newOutputStream(channel).write(text.getBytes(UTF_8));
    }

    /** Once this returns, the records survive a power failure. */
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
            String reason = start.matches(FORMAT_NAME + "\\d[\\d\\n]")
                    ? "the checkpoint's format is not version 1; use the release that wrote it"
                    : "not a checkpoint, or an editor has changed it: the file does not start with \"" + HEADER.strip()
                            + "\" and LF";
            throw new FileSystemException(path.toString(), null, reason);
        }
        if (start.length() < HEADER.length()) {
            append(HEADER.substring(start.length()));
            forceToStorage();
        }
    }

    /** The reader is not closed, which would close the channel and release the lock. */
    private Stream<String> readLines() throws IOException {
        return new BufferedReader(
                        new InputStreamReader(Channels.newInputStream(channel.position(HEADER.length())), UTF_8))
                .lines();
    }
}
