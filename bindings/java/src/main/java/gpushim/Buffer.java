package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;

/** Memory on a device. Its type is checked against a kernel's parameter, and against the host data of a copy. */
public final class Buffer extends Handle {
  /** A Java array is copied through native memory in chunks of this size, so that a large one is never duplicated. */
  private static final long MAX_CHUNK_BYTES = 8 << 20;
  private static final Struct NATIVE = Header.sizedStruct("gpushim_native");
  private static final Field HANDLE = NATIVE.field("handle");

  private final Device device;
  private final Type type;
  private final long size;

  Buffer(long address, Device device, Type type) {
    super(address);
    this.device = device;
    this.type = type;
    size = NativeFunction.BUFFER_SIZE.invoke(address);
  }

  public Device device() {
    return device;
  }

  public Type type() {
    return type;
  }

  public long byteSize() {
    return size;
  }

  /** A view of a range of its bytes, as elements of any type. Nothing is copied. */
  public Buffer view(long offset, long bytes, Type as) {
    checkRange(offset, bytes);
    try (CallFrame frame = CallFrame.open()) {
      return new Buffer(
          frame.get(NativeFunction.BUFFER_VIEW, frame.use(this), offset, bytes), device, Objects.requireNonNull(as));
    }
  }

  /** Copies host data to the start of the buffer. The caller may reuse the data as soon as this returns. */
  public void write(Object data) {
    write(null, 0, data);
  }

  public void write(Queue queue, long offset, Object data) {
    transfer(NativeFunction.BUFFER_WRITE, queue, offset, HostData.of(data));
  }

  /** Copies from the start of the buffer into host data, and returns that: {@code buffer.read(new float[3])}. */
  public <T> T read(T into) {
    return read(null, 0, into);
  }

  public <T> T read(Queue queue, long offset, T into) {
    HostData host = HostData.writable(into);
    device.await(queue);
    transfer(NativeFunction.BUFFER_READ, queue, offset, host);
    return into;
  }

  /**
   * Queues a fill of the whole buffer with a pattern of up to 128 bytes: {@code buffer.fill(null, new float[] {1})}.
   */
  public void fill(Queue queue, Object pattern) {
    try (CallFrame frame = CallFrame.open()) {
      long on = frame.use(queue), self = frame.use(this);
      checked(HostData.of(pattern))
          .transfer(frame, Long.MAX_VALUE, false,
              (address, at, bytes) -> NativeFunction.BUFFER_FILL.run(on, self, 0, size, address, bytes));
    }
  }

  /** Queues a copy of a whole buffer, which may be on any device, to the start of this one. */
  public void copyFrom(Queue queue, Buffer from) {
    checkCompatible(from.type);
    try (CallFrame frame = CallFrame.open()) {
      NativeFunction.BUFFER_COPY.run(frame.use(queue), frame.use(this), 0, frame.use(from), 0, from.size);
    }
  }

  /**
   * Waits for the queue, and gives {@code work} the buffer's bytes. Nothing is copied if the device shares the host's
   * memory. Queue no work on the buffer meanwhile. With WRITE_ONLY, write every byte. Afterwards kernels see what was
   * written, and the ByteBuffer is empty.
   */
  public void map(Queue queue, Access access, Consumer<ByteBuffer> work) {
    Mapping.run(this, queue, Objects.requireNonNull(access), Objects.requireNonNull(work));
  }

  /** An {@code image1d_buffer_t} whose pixels are this buffer's memory. */
  public Image asImage(ImageSpec.Order order, ImageSpec.Channel channel) {
    checkCompatible(channel.type());
    long pixel = (long) order.channels() * channel.type().size();
    if (order.channels() != order.storedChannels() || size % pixel != 0)
      throw GpushimException.invalid("a buffer's image needs whole pixels of 1, 2 or 4 channels, and " + size
          + " bytes were given for " + order + " of " + channel);
    var spec = new ImageSpec(ImageSpec.Kind.IMAGE_1D_BUFFER, order, channel, size / pixel, 1, 1, Access.READ_WRITE);
    return Image.create(device, spec, this);
  }

  /** The CUdeviceptr, the cl_mem, or on the host device the address. */
  public long nativeHandle() {
    try (CallFrame frame = CallFrame.open()) {
      NativeBlock handles = frame.struct(NATIVE);
      NativeFunction.NATIVE_GET.run(frame.use(this), handles.address);
      return handles.get(HANDLE);
    }
  }

  HostData checked(HostData host) {
    checkCompatible(host.type());
    return host;
  }

  void checkCompatible(Type other) {
    if (!type.fits(other)) throw GpushimException.invalid("the buffer holds " + type + ", and the other data " + other);
  }

  /** A transfer is made in chunks, so its whole range is checked before the first one. */
  private void checkRange(long offset, long bytes) {
    if (offset < 0 || bytes < 0 || bytes > size - offset)
      throw GpushimException.invalid(
          bytes + " bytes at offset " + offset + " do not fit in a buffer of " + size + " bytes");
  }

  private void transfer(NativeFunction function, Queue queue, long offset, HostData host) {
    checkRange(offset, checked(host).size());
    try (CallFrame frame = CallFrame.open()) {
      long on = frame.use(queue), self = frame.use(this);
      host.transfer(frame, MAX_CHUNK_BYTES, function == NativeFunction.BUFFER_READ,
          (address, at, bytes) -> function.run(on, self, offset + at, address, bytes));
    }
  }
}
