package gpushim;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A GPU or a CPU. Each device has a single object, which need not be closed. */
public final class Device {
  private static final int EACH_CARD_ONCE = Header.constant("LIST_EACH_CARD_ONCE");
  private static final Map<Long, Device> KNOWN = new ConcurrentHashMap<>();

  final long address;
  private volatile Queue queue;

  private Device(long address) {
    this.address = address;
  }

  private static Device at(long address) {
    return KNOWN.computeIfAbsent(address, Device::new);
  }

  static Device of(Handle child) {
    try (CallFrame frame = CallFrame.open()) {
      return at(frame.get(NativeFunction.DEVICE_OF, frame.use(child)));
    }
  }

  /** The device that GPUSHIM_DEVICE selects, or the best one if that is not set. */
  public static Device best() {
    return select("");
  }

  /** The best device that matches a selector, such as "gpu,fp64|host". */
  public static Device select(String selector) {
    try (CallFrame frame = CallFrame.open()) {
      return at(frame.get(NativeFunction.DEVICE_SELECT, frame.text(selector)));
    }
  }

  /** All devices, best first. */
  public static List<Device> list() {
    return list("", false);
  }

  /** The devices that match a selector. A GPU may be listed under two backends, unless {@code eachCardOnce} is set. */
  public static List<Device> list(String selector, boolean eachCardOnce) {
    try (CallFrame frame = CallFrame.open()) {
      long text = frame.text(selector), flags = eachCardOnce ? EACH_CARD_ONCE : 0;
      int count = (int) frame.get(NativeFunction.DEVICE_LIST, text, flags, 0, 0);
      NativeBlock handles = frame.block(count * Header.POINTER.size());
      frame.get(NativeFunction.DEVICE_LIST, text, flags, handles.address, count);
      List<Device> found = new ArrayList<>();
      for (int index = 0; index < count; ++index)
        found.add(at(handles.get(index * Header.POINTER.size(), Header.POINTER)));
      return List.copyOf(found);
    }
  }

  /** Reads a property, which is a String, a Long, a Boolean or a List of Longs. */
  public Object property(String name) {
    try (CallFrame frame = CallFrame.open()) {
      return PropertyReader.property(frame, address, name);
    }
  }

  public Map<String, Object> properties() {
    try (CallFrame frame = CallFrame.open()) {
      return PropertyReader.properties(frame, address);
    }
  }

  /** The device's id, such as "cuda:0". */
  public String id() {
    return (String) property("id");
  }

  public String name() {
    return (String) property("name");
  }

  /** The default floating-point type: F64 if the device supports it, and otherwise F32. */
  public Type defaultReal() {
    return property("default_real").equals("f64") ? Type.F64 : Type.F32;
  }

  /** The default queue. Closing the returned handle does not affect the queue itself. */
  public Queue queue() {
    try (CallFrame frame = CallFrame.open()) {
      return new Queue(frame.get(NativeFunction.QUEUE_DEFAULT, address));
    }
  }

  /** A new queue, whose work may run concurrently with that of other queues. */
  public Queue newQueue() {
    try (CallFrame frame = CallFrame.open()) {
      return new Queue(frame.get(NativeFunction.QUEUE_CREATE, address));
    }
  }

  public Graph newGraph() {
    try (CallFrame frame = CallFrame.open()) {
      return new Graph(frame.get(NativeFunction.GRAPH_CREATE, address));
    }
  }

  /**
   * Allocates {@code count} elements, whose contents are undefined. With the type UNKNOWN they are bytes, and the
   * buffer can be passed for any pointer.
   */
  public Buffer allocate(Type type, long count) {
    if (count < 0 || count > Long.MAX_VALUE / type.size())
      throw GpushimException.invalid(count + " is not a valid number of " + type + " elements");
    try (CallFrame frame = CallFrame.open()) {
      return new Buffer(frame.get(NativeFunction.BUFFER_CREATE, address, count * type.size(), 0), this, type);
    }
  }

  /** Copies host data to a new buffer of the same type. */
  public Buffer upload(Object data) {
    HostData host = HostData.of(data);
    Buffer buffer = allocate(host.type(), host.count());
    buffer.write(data);
    return buffer;
  }

  /** An image whose pixels are undefined. For the kind IMAGE_1D_BUFFER, use {@link Buffer#asImage}. */
  public Image newImage(ImageSpec spec) {
    return Image.create(this, spec, null);
  }

  /** Normalised coordinates go from 0 to 1 across an image. Others count pixels. */
  public Sampler newSampler(boolean normalized, Sampler.Addressing addressing, Sampler.Filter filter) {
    try (CallFrame frame = CallFrame.open()) {
      return new Sampler(
          frame.get(NativeFunction.SAMPLER_CREATE, address, normalized ? 1 : 0, addressing.code, filter.code));
    }
  }

  /** Returns the memory pool's unused buffers to the driver. */
  public void trim() {
    NativeFunction.DEVICE_TRIM.run(address);
  }

  /** Waits for a queue, or for the default one if it is null. Unlike a blocking call, this can be interrupted. */
  void await(Queue chosen) {
    if (chosen == null && queue == null) queue = queue();
    (chosen != null ? chosen : queue).await();
  }

  @Override
  public String toString() {
    return id() + " (" + name() + ")";
  }
}
