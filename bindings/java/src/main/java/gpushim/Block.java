package gpushim;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A C struct or array. Its fields are written in order, and read by their offsets. */
final class Block {
  final long address;
  private final ByteBuffer bytes;
  private final int start;
  private int written;

  Block(ByteBuffer bytes, int start, long address) {
    this.bytes = bytes;
    this.start = start;
    this.address = address;
  }

  static Block at(long address, int size) {
    return new Block(Native.view(address, size).order(ByteOrder.nativeOrder()), 0, address);
  }

  Block putInt(int value) {
    bytes.putInt(start + written, value);
    written += 4;
    return this;
  }

  Block putLong(long value) {
    bytes.putLong(start + written, value);
    written += 8;
    return this;
  }

  Block put(int offset, byte[] values) {
    bytes.put(start + offset, values);
    return this;
  }

  /** The low {@code size} bytes of a word. */
  void put(int offset, long word, int size) {
    for (int index = 0; index < size; ++index) bytes.put(start + offset + index, (byte) (word >> 8 * index));
  }

  int getInt(int offset) {
    return bytes.getInt(start + offset);
  }

  long getLong(int offset) {
    return bytes.getLong(start + offset);
  }

  double getDouble(int offset) {
    return bytes.getDouble(start + offset);
  }

  String getText(int offset) {
    return Native.text(getLong(offset));
  }
}
