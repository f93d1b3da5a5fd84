package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Native memory that holds a C struct or an array. A parameter {@code at} is an offset in bytes from its start.
 */
final class NativeBlock {
  final long address;
  private final ByteBuffer bytes;
  private final int start;

  NativeBlock(ByteBuffer bytes, int start, long address) {
    this.bytes = bytes;
    this.start = start;
    this.address = address;
  }

  static NativeBlock at(long address, Struct struct) {
    return new NativeBlock(Native.view(address, struct.size()).order(ByteOrder.nativeOrder()), 0, address);
  }

  /** One element of an array of structs, with its {@code struct_size} set if it has one. */
  NativeBlock element(Struct struct, int index) {
    int at = index * struct.size();
    return new NativeBlock(bytes, start + at, address + at).putSizeOf(struct);
  }

  NativeBlock putSizeOf(Struct struct) {
    return struct.structSize() != null ? put(struct.structSize(), struct.size()) : this;
  }

  NativeBlock put(Field field, long value) {
    return put(0, field, value);
  }

  NativeBlock put(int at, Field field, long value) {
    int index = start + at + field.offset();
    if (field.size() == Long.BYTES) {
      bytes.putLong(index, value);
    } else {
      putNarrow(index, field.size(), value);
    }
    return this;
  }

  /** Writes the first elements of a field that is an array. */
  NativeBlock putAll(Field field, long... values) {
    for (int index = 0; index < values.length; ++index) put(index * field.size(), field, values[index]);
    return this;
  }

  NativeBlock putBytes(int at, byte[] values) {
    bytes.put(start + at, values);
    return this;
  }

  /** Writes the low {@code size} bytes of a word. */
  void putLowBytes(int at, long word, int size) {
    for (int index = 0; index < size; ++index) bytes.put(start + at + index, (byte) (word >> Byte.SIZE * index));
  }

  long get(Field field) {
    return get(0, field);
  }

  /** A 32-bit field is read as signed. */
  long get(int at, Field field) {
    int index = start + at + field.offset();
    return switch (field.size()) {
      case Long.BYTES -> bytes.getLong(index);
      case Integer.BYTES -> bytes.getInt(index);
      default -> throw unknownSize(field.size());
    };
  }

  double getDouble(Field field) {
    return Double.longBitsToDouble(get(field));
  }

  String getText(Field field) {
    return Native.text(get(field));
  }

  private void putNarrow(int index, int size, long value) {
    if (size == Integer.BYTES) {
      bytes.putInt(index, (int) value);
    } else if (size == Short.BYTES) {
      bytes.putShort(index, (short) value);
    } else {
      throw unknownSize(size);
    }
  }

  private static LinkageError unknownSize(int size) {
    return new LinkageError("a field of " + size + " bytes is not supported");
  }
}
