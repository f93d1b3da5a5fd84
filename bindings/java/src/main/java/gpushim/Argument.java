package gpushim;

/**
 * The kernel arguments that Java has no type for. The others are passed as they are: a number of the parameter's own
 * type, a {@link Buffer}, a {@link Tensor}, null, and in a call host data.
 */
public final class Argument {
  static final int SIZE = 24, READ = 1, WRITE = 2;
  private static final int ELEMENT_TRIPLES = 0x100;

  final Type type;
  private final int element; // a Type's ordinal, with flags
  final long word; // a number's bits, the size of local memory, or the access to host data
  final Object object; // a Buffer, HostData, a struct's bytes or null

  private Argument(Type type, int element, long word, Object object) {
    this.type = type;
    this.element = element;
    this.word = word;
    this.object = object;
  }

  /** A number given by its bits, as an unsigned one above Java's range or a half must be. */
  public static Argument bits(Type type, long bits) {
    if (type == Type.UNKNOWN || type.compareTo(Type.F64) > 0)
      throw GpushimException.invalid(type + " is no type of number");
    return number(type, bits);
  }

  /** A struct or a vector, by value. */
  public static Argument struct(byte[] bytes) {
    return new Argument(Type.BYTES, Type.UNKNOWN.ordinal(), 0, bytes.clone());
  }

  public static Argument local(long bytes) {
    return number(Type.LOCAL, bytes);
  }

  /** Host data that a call need not bring back. That of a pointer to const never is. */
  public static Argument in(Object data) {
    return host(HostData.of(data), READ);
  }

  /** Host data that a call need not copy in, since the kernel writes all of it. */
  public static Argument out(Object data) {
    return host(HostData.toFill(data), WRITE);
  }

  private static Argument number(Type type, long bits) {
    return new Argument(type, Type.UNKNOWN.ordinal(), bits, null);
  }

  private static Argument host(HostData data, int access) {
    // Host data is flat, so only its length can show that it is packed in threes.
    long count = data.size() / data.type().size();
    boolean isTriples = count % 3 == 0 && count % 4 != 0;
    return new Argument(Type.BUFFER, element(data.type(), isTriples), access, data);
  }

  private static int element(Type type, boolean isTriples) {
    return type.ordinal() | (isTriples && type != Type.UNKNOWN ? ELEMENT_TRIPLES : 0);
  }

  static Argument of(Object value) {
    if (value instanceof Buffer buffer) return new Argument(Type.BUFFER, buffer.type().ordinal(), 0, buffer);
    if (value instanceof Float real) return number(Type.F32, Float.floatToRawIntBits(real));
    if (value instanceof Integer integer) return number(Type.I32, integer);
    if (value instanceof Double real) return number(Type.F64, Double.doubleToRawLongBits(real));
    if (value instanceof Long integer) return number(Type.I64, integer);
    if (value instanceof Short integer) return number(Type.I16, integer);
    if (value instanceof Byte integer) return number(Type.I8, integer);
    if (value instanceof Character integer) return number(Type.U16, integer);
    if (value instanceof Tensor tensor)
      return new Argument(Type.BUFFER, element(tensor.type(), tensor.columns() == 3), 0, tensor.buffer());
    if (value instanceof Argument argument) return argument;
    if (value == null) return number(Type.BUFFER, 0);
    return host(HostData.of(value), READ | WRITE);
  }

  /** Host data becomes a null buffer of its type. */
  void lay(Frame frame, Block list) {
    long value = object == null ? word : 0, size = word;
    if (object instanceof Buffer buffer) {
      value = frame.use(buffer);
    } else if (object instanceof byte[] bytes) {
      value = frame.bytes(bytes);
      size = bytes.length;
    }
    list.putInt(type.ordinal()).putInt(element).putLong(value).putLong(size);
  }

  /** For work that is queued, and so can have no host data. */
  static long layAll(Frame frame, Object[] values) {
    Block list = frame.block(SIZE * values.length);
    for (int position = 0; position < values.length; ++position) {
      // Most arguments are buffers, which are laid with no object between.
      if (values[position] instanceof Buffer buffer) {
        list.putInt(Type.BUFFER.ordinal()).putInt(buffer.type().ordinal()).putLong(frame.use(buffer)).putLong(0);
        continue;
      }
      Argument argument = of(values[position]);
      if (argument.object instanceof HostData)
        throw GpushimException.invalid(
            "argument " + position + " is host data, which only call() takes: upload it first");
      argument.lay(frame, list);
    }
    return list.address;
  }
}
