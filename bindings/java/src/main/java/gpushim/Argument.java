package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;
import java.util.List;

/**
 * Makes the kernel arguments that Java has no type for. Other arguments are passed directly: a number of the
 * parameter's own type, a {@link Buffer}, a contiguous {@link Tensor}, an {@link Image}, a {@link Sampler}, null, and
 * for {@link Kernel#call} host data. A byte, short, int or long passes its bits to an unsigned parameter of the same
 * size. A boolean passes 0 or 1 to a one-byte parameter.
 */
public final class Argument {
  static final int READ = Header.constant("READ"), WRITE = Header.constant("WRITE");
  private static final int ELEMENT_TRIPLES = Header.constant("ELEMENT_TRIPLES");
  private static final Struct ARGUMENT = Header.struct("gpushim_argument");
  private static final Field TYPE = ARGUMENT.field("type"), ELEMENT = ARGUMENT.field("element"),
                             VALUE = ARGUMENT.field("value"), SIZE = ARGUMENT.field("size");

  final Type type;
  private final int element; // a Type's code, with flags
  final long word; // a number's bits, the size of local memory, or the access to host data
  final Object object; // a Handle, HostData, a struct's bytes or null

  private Argument(Type type, int element, long word, Object object) {
    this.type = type;
    this.element = element;
    this.word = word;
    this.object = object;
  }

  /** A number given by its raw bits. This is the only way to pass an F16. */
  public static Argument bits(Type type, long bits) {
    if (!type.isNumber()) throw GpushimException.invalid(type + " is not a numeric type");
    return number(type, bits);
  }

  /** A struct or a vector, by value. */
  public static Argument struct(byte[] bytes) {
    return new Argument(Type.BYTES, Type.UNKNOWN.code, 0, bytes.clone());
  }

  /** The argument for a {@code local} pointer: the size of the local memory that each work-group gets. */
  public static Argument local(long bytes) {
    return number(Type.LOCAL, bytes);
  }

  /**
   * {@code length} elements of a primitive array, from index {@code offset}, with no copy. It is accepted wherever host
   * data is. Slices that overlap share memory on the device too.
   */
  public static Argument slice(Object array, int offset, int length) {
    return host(HostData.slice(array, offset, length), READ | WRITE);
  }

  /** Host data that a call copies in but not back. Data for a pointer to const is never copied back anyway. */
  public static Argument in(Object data) {
    return host(HostData.of(data), READ);
  }

  /** Host data that a call copies back but not in, so the kernel must write all of it. */
  public static Argument out(Object data) {
    return host(HostData.writable(data), WRITE);
  }

  private static Argument number(Type type, long bits) {
    return new Argument(type, Type.UNKNOWN.code, bits, null);
  }

  private static Argument host(HostData data, int access) {
    // A float3 is padded to four numbers. Host data has no shape, so only its length can show that it is packed in
    // threes.
    boolean isTriples = data.count() % 3 == 0 && data.count() % 4 != 0;
    return new Argument(Type.BUFFER, element(data.type(), isTriples), access, data);
  }

  private static int element(Type type, boolean isTriples) {
    return type.code | (isTriples && type != Type.UNKNOWN ? ELEMENT_TRIPLES : 0);
  }

  boolean isSlice() {
    return object instanceof HostData && word == (READ | WRITE);
  }

  static Argument of(Object value) {
    if (value instanceof Buffer buffer) return new Argument(Type.BUFFER, buffer.type().code, 0, buffer);
    if (value instanceof Float real) return number(Type.F32, Float.floatToRawIntBits(real));
    if (value instanceof Integer integer) return number(Type.I32, integer);
    if (value instanceof Double real) return number(Type.F64, Double.doubleToRawLongBits(real));
    if (value instanceof Long integer) return number(Type.I64, integer);
    if (value instanceof Short integer) return number(Type.I16, integer);
    if (value instanceof Byte integer) return number(Type.I8, integer);
    if (value instanceof Character integer) return number(Type.U16, integer);
    if (value instanceof Boolean truth) return number(Type.U8, truth ? 1 : 0);
    if (value instanceof Tensor tensor)
      return new Argument(Type.BUFFER, element(tensor.type(), tensor.columns() == 3), 0, tensor.buffer());
    if (value instanceof Argument argument) return argument;
    if (value instanceof Image) return new Argument(Type.IMAGE, Type.UNKNOWN.code, 0, value);
    if (value instanceof Sampler) return new Argument(Type.SAMPLER, Type.UNKNOWN.code, 0, value);
    if (value == null) return number(Type.BUFFER, 0);
    return host(HostData.of(value), READ | WRITE);
  }

  /**
   * The library refuses a negative number for an unsigned parameter, but Java writes large unsigned values that way.
   */
  static boolean isNegativeInteger(Object value) {
    boolean isInteger =
        value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte;
    return isInteger && ((Number) value).longValue() < 0;
  }

  /** As {@link #of(Object)}, but a negative integer takes the type of an unsigned parameter of its size. */
  static Argument of(Object value, List<Signature.Parameter> parameters, int position) {
    Argument argument = of(value);
    if (!isNegativeInteger(value) || position < 0 || position >= parameters.size()) return argument;
    Type wanted = parameters.get(position).type();
    return wanted.isUnsigned() && wanted.size() == argument.type.size() ? number(wanted, argument.word) : argument;
  }

  /** Allocates an array of {@code gpushim_argument}. */
  static NativeBlock list(CallFrame frame, int count) {
    return frame.structs(ARGUMENT, count);
  }

  /** Writes this as element {@code index} of the list. Host data is written as a null buffer with its element type. */
  void marshal(CallFrame frame, NativeBlock list, int index) {
    long value = object == null ? word : 0, size = word;
    if (object instanceof Handle handle) {
      value = frame.use(handle);
    } else if (object instanceof byte[] bytes) {
      value = frame.bytes(bytes);
      size = bytes.length;
    }
    int at = index * ARGUMENT.size();
    list.put(at, TYPE, type.code).put(at, ELEMENT, element).put(at, VALUE, value).put(at, SIZE, size);
  }

  /** Refuses host data, which an asynchronous launch cannot take. */
  Argument requireNoHostData(int position) {
    if (object instanceof HostData)
      throw GpushimException.invalid(
          "argument " + position + " is host data, which only call() takes: upload it first");
    return this;
  }

  /** Writes a launch's arguments to native memory, and returns their address. */
  static long marshalAll(CallFrame frame, Kernel kernel, Object[] values) {
    NativeBlock list = list(frame, values.length);
    for (int position = 0; position < values.length; ++position) {
      Object value = values[position];
      if (value instanceof Buffer buffer) {
        // Most arguments are buffers, so these are written directly, with no Argument allocated.
        int at = position * ARGUMENT.size();
        list.put(at, TYPE, Type.BUFFER.code).put(at, ELEMENT, buffer.type().code).put(at, VALUE, frame.use(buffer));
      } else if (isNegativeInteger(value)) {
        of(value, kernel.signature().parameters(), position).marshal(frame, list, position);
      } else {
        of(value).requireNoHostData(position).marshal(frame, list, position);
      }
    }
    return list.address;
  }
}
