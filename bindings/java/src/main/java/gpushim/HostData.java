package gpushim;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Map;
import java.util.Objects;

/** A primitive array, or the remaining elements of a direct buffer. */
record HostData(Object owner, Type type, long size, long address, boolean readOnly) {
  private static final Map<Class<?>, Type> ELEMENTS =
      Map.of(byte[].class, Type.UNKNOWN, short[].class, Type.I16, char[].class, Type.U16, int[].class, Type.I32,
          long[].class, Type.I64, float[].class, Type.F32, double[].class, Type.F64);

  /** Bytes have no type, and so may stand for any. */
  static HostData of(Object data) {
    Type type = ELEMENTS.get(Objects.requireNonNull(data, "the host data").getClass());
    if (type != null) return new HostData(data, type, (long) Array.getLength(data) * type.size(), 0, false);
    if (data instanceof ByteBuffer buffer) return direct(buffer, Type.UNKNOWN, buffer.order());
    if (data instanceof ShortBuffer buffer) return direct(buffer, Type.I16, buffer.order());
    if (data instanceof CharBuffer buffer) return direct(buffer, Type.U16, buffer.order());
    if (data instanceof IntBuffer buffer) return direct(buffer, Type.I32, buffer.order());
    if (data instanceof LongBuffer buffer) return direct(buffer, Type.I64, buffer.order());
    if (data instanceof FloatBuffer buffer) return direct(buffer, Type.F32, buffer.order());
    if (data instanceof DoubleBuffer buffer) return direct(buffer, Type.F64, buffer.order());
    throw GpushimException.invalid(
        "a " + data.getClass().getSimpleName() + " is no flat array of numbers, and no direct buffer");
  }

  /** The same, for data that will be written. */
  static HostData toFill(Object data) {
    HostData host = of(data);
    if (host.readOnly) throw GpushimException.invalid("the buffer to fill is read-only");
    return host;
  }

  private static HostData direct(java.nio.Buffer buffer, Type type, ByteOrder order) {
    if (!buffer.isDirect())
      throw GpushimException.invalid("the buffer is not direct: pass its array, or use allocateDirect()");
    if (order != ByteOrder.nativeOrder())
      throw GpushimException.invalid("the buffer is " + order + ": make it with order(ByteOrder.nativeOrder())");
    long address = Native.addressOf(buffer) + (long) buffer.position() * type.size();
    return new HostData(buffer, type, (long) buffer.remaining() * type.size(), address, buffer.isReadOnly());
  }

  boolean isArray() {
    return !(owner instanceof java.nio.Buffer);
  }

  interface Transfer {
    void run(long address, long offset, long size);
  }

  /**
   * An array goes through native memory, a part at a time, so the collector is never held off while the library waits.
   */
  void transfer(Frame frame, long largestPart, boolean toHost, Transfer transfer) {
    if (!isArray() || size == 0) {
      transfer.run(address, 0, size);
      Reference.reachabilityFence(owner);
      return;
    }
    long aside = frame.allocate(Math.min(size, largestPart));
    for (long offset = 0, part; offset < size; offset += part) {
      part = Math.min(largestPart, size - offset);
      if (!toHost) Native.copy(owner, offset, aside, part, false);
      transfer.run(aside, offset, part);
      if (toHost) Native.copy(owner, offset, aside, part, true);
    }
  }
}
