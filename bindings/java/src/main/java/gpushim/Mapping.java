package gpushim;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;

/**
 * Does the work of {@link Buffer#map}. Java cannot take a ByteBuffer back, so the caller may keep one when the mapping
 * has ended. Its memory must stay valid.
 */
final class Mapping {
  private Mapping() {}

  static void run(Buffer buffer, Queue queue, Access access, Consumer<ByteBuffer> work) {
    if (buffer.byteSize() > Integer.MAX_VALUE)
      throw GpushimException.invalid(
          "a ByteBuffer holds less than 2 GiB, and the buffer has " + buffer.byteSize() + " bytes: map a view of it");
    // These are the devices on which gpushim_buffer_map gives the buffer's own memory.
    Device device = buffer.device();
    boolean isShared = (Boolean) device.property("unified_memory") && !device.property("backend").equals("cuda");
    if (isShared && buffer.byteSize() > 0) {
      runInPlace(buffer, queue, access, work);
    } else {
      runOnCopy(buffer, queue, access, work);
    }
  }

  private static void runInPlace(Buffer buffer, Queue queue, Access access, Consumer<ByteBuffer> work) {
    buffer.device().await(queue);
    Buffer keeper = buffer.view(0, buffer.byteSize(), buffer.type());
    try (CallFrame frame = CallFrame.open()) {
      long on = frame.use(queue), self = frame.use(buffer);
      long address = frame.get(NativeFunction.BUFFER_MAP, on, self, 0, buffer.byteSize(), access.code);
      try {
        ByteBuffer bytes = Native.view(address, (int) buffer.byteSize());
        Handle.CLEANER.register(bytes, keeper::close); // every view of `bytes` keeps it reachable
        lend(bytes, access, work);
      } finally {
        NativeFunction.BUFFER_UNMAP.run(on, self, address);
      }
    }
  }

  /** The library would free its own copy when the mapping ends. This one belongs to the garbage collector. */
  private static void runOnCopy(Buffer buffer, Queue queue, Access access, Consumer<ByteBuffer> work) {
    ByteBuffer bytes = ByteBuffer.allocateDirect((int) buffer.byteSize()).order(ByteOrder.nativeOrder());
    if (access != Access.WRITE_ONLY) buffer.read(queue, 0, bytes);
    try {
      lend(bytes, access, work);
    } finally {
      if (access != Access.READ_ONLY) buffer.write(queue, 0, bytes);
    }
  }

  private static void lend(ByteBuffer bytes, Access access, Consumer<ByteBuffer> work) {
    ByteBuffer lent = access == Access.READ_ONLY ? bytes.asReadOnlyBuffer() : bytes.duplicate();
    try {
      work.accept(lent.order(ByteOrder.nativeOrder()));
    } finally {
      lent.limit(0); // so that a late write fails instead of being lost
    }
  }
}
