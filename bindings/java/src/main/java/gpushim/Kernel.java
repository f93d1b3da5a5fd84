package gpushim;

import java.lang.reflect.Array;
import java.util.Map;

/**
 * A kernel of a {@link Program}. {@link Argument} lists the kinds of argument, which are checked against its signature.
 * Threads may share it.
 */
public final class Kernel extends Handle {
  private volatile Signature signature;

  Kernel(long address) {
    super(address);
  }

  public Device device() {
    return Device.of(this);
  }

  public Signature signature() {
    if (signature == null) signature = Signature.listOf(this).get(0);
    return signature;
  }

  /** Reads a property of the kernel, as {@link Device#property} does for a device. */
  public Object property(String name) {
    try (CallFrame frame = CallFrame.open()) {
      return PropertyReader.property(frame, frame.use(this), name);
    }
  }

  public Map<String, Object> properties() {
    try (CallFrame frame = CallFrame.open()) {
      return PropertyReader.properties(frame, frame.use(this));
    }
  }

  /** On CUDA, how many of the range's work-groups the device runs at once. The global size is ignored. */
  public long residentGroups(Range range) {
    try (CallFrame frame = CallFrame.open()) {
      return frame.get(NativeFunction.KERNEL_RESIDENT_GROUPS, frame.use(this), range.marshal(frame));
    }
  }

  /** Queues an asynchronous launch on the default queue. */
  public void launch(Range range, Object... arguments) {
    launch(null, range, arguments);
  }

  public void launch(Queue queue, Range range, Object... arguments) {
    try (CallFrame frame = CallFrame.open()) {
      NativeFunction.LAUNCH.run(frame.use(queue), frame.use(this), range.marshal(frame),
          Argument.marshalAll(frame, this, arguments), arguments.length);
    }
  }

  /**
   * Runs the kernel and waits. Host data is copied in and back, and only those copies block garbage collection. A
   * kernel that takes an image or a sampler needs {@link #launch}.
   */
  public void call(Range range, Object... arguments) {
    new PackedCall(this, arguments).run(range);
  }

  /**
   * Like {@link #call}, for a kernel that stores a result through its last pointer parameter. Leave that parameter out
   * of the arguments; it points to zeros. {@code type} is a primitive type, or the type of an array argument if the
   * kernel stores a pointer into that array. OpenCL devices cannot return pointers.
   */
  @SuppressWarnings("unchecked") // int.class is a Class<Integer> whose cast() always throws
  public <T> T callFor(Class<T> type, Range range, Object... arguments) {
    PackedCall call = new PackedCall(this, arguments);
    return (T) (type.isArray() ? call.arrayPointedTo(type, range)
                               : Array.get(call.into(Array.newInstance(type, 1), range), 0));
  }

  /** Like {@link #callFor}, where the result is a new array of that type and length. It works on every device. */
  public <T> T callForArray(Class<T> type, int length, Range range, Object... arguments) {
    if (!type.isArray() || length < 1)
      throw GpushimException.invalid("a result cannot be a " + type.getSimpleName() + " of length " + length);
    return new PackedCall(this, arguments).into(type.cast(Array.newInstance(type.getComponentType(), length)), range);
  }
}
