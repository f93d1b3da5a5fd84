package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * Holds what one native call needs: scratch memory for its structs, and the handles that must stay open until it ends.
 * Each thread reuses its frames. A nested call takes the next frame in the thread's chain.
 */
final class CallFrame implements AutoCloseable {
  /** The content of a {@link #word}. It is little-endian, so a narrower unsigned result reads the same. */
  static final Field WORD = new Field(0, Long.BYTES, 1);

  private static final int CAPACITY = 4096;
  private static final ThreadLocal<CallFrame> FIRST = ThreadLocal.withInitial(CallFrame::new);

  private final ByteBuffer memory = ByteBuffer.allocateDirect(CAPACITY).order(ByteOrder.nativeOrder());
  private final long base = Native.addressOf(memory);
  private final List<Long> allocated = new ArrayList<>();
  private Handle.State[] entered = new Handle.State[16];
  private int used, handles;
  private boolean busy;
  private CallFrame inner;

  static CallFrame open() {
    CallFrame frame = FIRST.get();
    for (; frame.busy; frame = frame.inner) {
      if (frame.inner == null) frame.inner = new CallFrame();
    }
    frame.busy = true;
    return frame;
  }

  /** Keeps the handle open until the frame closes, and returns its address, or 0 for null. */
  long use(Handle handle) {
    if (handle == null) return 0;
    if (handles == entered.length) entered = Arrays.copyOf(entered, 2 * handles);
    if (!handle.state.enter())
      throw GpushimException.invalid("this " + handle.getClass().getSimpleName() + " has been closed");
    entered[handles] = handle.state;
    ++handles;
    Reference.reachabilityFence(handle);
    return handle.address();
  }

  /** Memory of any size, whose contents are undefined. */
  long allocate(long size) {
    long address = NativeFunction.ALLOCATE.invoke(Math.max(size, 1));
    if (address == 0)
      throw new GpushimException(Status.OUT_OF_MEMORY, "cannot allocate " + size + " bytes of host memory", 0);
    allocated.add(address);
    return address;
  }

  /** Zeroed memory. It comes from the frame's own buffer if it fits there. */
  NativeBlock block(int size) {
    int rounded = Math.addExact(size, Long.BYTES - 1) & -Long.BYTES, start = 0;
    ByteBuffer bytes = memory;
    long address = base + used;
    if (rounded <= CAPACITY - used) {
      start = used;
      used += rounded;
    } else {
      address = allocate(rounded);
      bytes = Native.view(address, rounded).order(ByteOrder.nativeOrder());
    }
    for (int at = start; at < start + rounded; at += Long.BYTES) bytes.putLong(at, 0);
    return new NativeBlock(bytes, start, address);
  }

  /** A zeroed struct, except for its {@code struct_size}. */
  NativeBlock struct(Struct struct) {
    return block(struct.size()).putSizeOf(struct);
  }

  /** A zeroed array of structs. */
  NativeBlock structs(Struct struct, int count) {
    return block(Math.multiplyExact(struct.size(), count));
  }

  /** Room for a number or a pointer that a function writes. */
  NativeBlock word() {
    return block(WORD.size());
  }

  /** The address of an array of {@code uint64_t}. */
  long words(long... values) {
    return block(values.length * WORD.size()).putAll(WORD, values).address;
  }

  /** The address of an array of {@code double}. */
  long doubles(double... values) {
    return words(Arrays.stream(values).mapToLong(Double::doubleToRawLongBits).toArray());
  }

  /** An array with a pointer for each item. */
  <T> long pointers(List<T> items, ToLongFunction<T> addressOf) {
    NativeBlock list = block(items.size() * Header.POINTER.size());
    for (int index = 0; index < items.size(); ++index)
      list.put(index * Header.POINTER.size(), Header.POINTER, addressOf.applyAsLong(items.get(index)));
    return list.address;
  }

  /** Copies bytes to native memory, adds a terminating zero, and returns the address. */
  long bytes(byte[] bytes) {
    return block(bytes.length + 1).putBytes(0, bytes).address;
  }

  long text(String text) {
    if (text == null) return 0;
    if (text.indexOf(0) >= 0)
      throw GpushimException.invalid("\"" + text.replace("\0", "\\0") + "\" has a null character");
    return bytes(text.getBytes(StandardCharsets.UTF_8));
  }

  /** Calls a function whose last parameter is an out-parameter of up to 8 bytes, and returns what it writes there. */
  long get(NativeFunction function, long... given) {
    NativeBlock result = word();
    long[] words = Arrays.copyOf(given, given.length + 1);
    words[given.length] = result.address;
    function.run(words);
    return result.get(WORD);
  }

  @Override
  public void close() {
    while (handles > 0) {
      --handles;
      entered[handles].leave();
      entered[handles] = null;
    }
    while (!allocated.isEmpty()) NativeFunction.DEALLOCATE.invoke(allocated.remove(allocated.size() - 1));
    used = 0;
    busy = false;
  }
}
