package gpushim;

/**
 * A vector or a row-major matrix of F32, F64, I32 or I64. Operations follow gpushim_ops.h, run on the default queue,
 * and give a new tensor. Nothing is converted or broadcast unasked.
 */
public final class Tensor implements AutoCloseable {
  public enum Unary {
    NEGATE,
    ABS,
    SQRT,
    EXP,
    LOG,
    SIN,
    COS,
    TAN,
    ASIN,
    ACOS,
    ATAN,
    SINH,
    COSH,
    TANH,
    ASINH,
    ACOSH,
    ATANH
  }

  /** Comparisons give 1 or 0, as I32. */
  public enum Binary {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    POWER,
    MINIMUM,
    MAXIMUM,
    EQUAL,
    NOT_EQUAL,
    LESS,
    LESS_EQUAL,
    GREATER,
    GREATER_EQUAL
  }

  public enum Reduction { SUM, MEAN, MIN, MAX, MIN_POSITION, MAX_POSITION, NORM }

  /** The value may overflow, as the sign and the natural logarithm do not. */
  public record Determinant(double value, double sign, double logMagnitude, boolean isSingular) {}

  /** The factors of P a = L U. In turn, row i was swapped with row pivots[i]. */
  public record Lu(Tensor factors, Tensor pivots) implements AutoCloseable {
    public Tensor solve(Tensor b) {
      return b.like(b.type()).made(
          (frame, out) -> Call.ARRAY_LU_SOLVE.run(0, out, factors.lay(frame), pivots.lay(frame), b.lay(frame)));
    }

    @Override
    public void close() {
      factors.close();
      pivots.close();
    }
  }

  private interface Operation {
    void run(Frame frame, long out);
  }

  private static final int FIRST_UNARY = 1, FIRST_BINARY = 101, FIRST_REDUCTION = 201, WHOLE = 0, EACH_ROW = 1,
                           EACH_COLUMN = 2;

  private final Buffer buffer;
  private final boolean isMatrix;
  private final long rows, columns;

  private Tensor(Device device, Type type, boolean isMatrix, long rows, long columns) {
    if (rows < 0 || columns < 0 || (columns > 0 && rows > Long.MAX_VALUE / columns))
      throw GpushimException.invalid("there is no tensor of " + rows + " by " + columns);
    buffer = device.allocate(type, rows * columns);
    this.isMatrix = isMatrix;
    this.rows = rows;
    this.columns = columns;
  }

  /** Its contents are undefined. {@link Device#defaultReal} gives a type that the device has. */
  public static Tensor vector(Device device, Type type, long length) {
    return new Tensor(device, type, false, length, 1);
  }

  public static Tensor matrix(Device device, Type type, long rows, long columns) {
    return new Tensor(device, type, true, rows, columns);
  }

  public Buffer buffer() {
    return buffer;
  }

  public Type type() {
    return buffer.type();
  }

  /** Or a vector's length. */
  public long rows() {
    return rows;
  }

  public long columns() {
    return columns;
  }

  /** Sets all the elements from host data, converting them as a cast would, and returns this. */
  public Tensor write(Object data) {
    transfer(Call.ARRAY_WRITE, HostData.of(data));
    return this;
  }

  public <T> T read(T into) {
    buffer.device().await(null);
    transfer(Call.ARRAY_READ, HostData.toFill(into));
    return into;
  }

  /** Sets every element, and returns this. */
  public Tensor fill(Number value) {
    return changed((frame, self) -> Call.ARRAY_COPY.run(0, self, scalar(frame, value)));
  }

  /** Adds {@code a} times {@code x} to this, and returns this. */
  public Tensor axpy(Number a, Tensor x) {
    return changed((frame, self) -> Call.ARRAY_AXPY.run(0, self, scalar(frame, a), x.lay(frame)));
  }

  public Tensor as(Type type) {
    return like(type).made((frame, out) -> Call.ARRAY_COPY.run(0, out, lay(frame)));
  }

  public Tensor apply(Unary operation) {
    return like(type()).made(
        (frame, out) -> Call.ARRAY_UNARY.run(0, FIRST_UNARY + operation.ordinal(), out, lay(frame)));
  }

  public Tensor combine(Binary operation, Tensor other) {
    return resultOf(operation).made(
        (frame,
            out) -> Call.ARRAY_BINARY.run(0, FIRST_BINARY + operation.ordinal(), out, lay(frame), other.lay(frame)));
  }

  public Tensor combine(Binary operation, Number other) {
    return resultOf(operation).made(
        (frame, out)
            -> Call.ARRAY_BINARY.run(0, FIRST_BINARY + operation.ordinal(), out, lay(frame), scalar(frame, other)));
  }

  /** Waits, and gives a Double or a Long. */
  public Number reduce(Reduction operation) {
    return number(
        (frame, out) -> Call.ARRAY_REDUCE.run(0, FIRST_REDUCTION + operation.ordinal(), WHOLE, out, lay(frame)));
  }

  /** A vector with a result for each row. */
  public Tensor reduceRows(Reduction operation) {
    return reduce(operation, EACH_ROW, rows);
  }

  public Tensor reduceColumns(Reduction operation) {
    return reduce(operation, EACH_COLUMN, columns);
  }

  public Number dot(Tensor other) {
    return number((frame, out) -> Call.ARRAY_DOT.run(0, WHOLE, out, lay(frame), other.lay(frame)));
  }

  public Tensor transpose() {
    return matrix(buffer.device(), type(), columns, rows)
        .made((frame, out) -> Call.ARRAY_TRANSPOSE.run(0, out, lay(frame)));
  }

  /** The matrix product. A vector is a row on the left, and a column on the right. */
  public Tensor product(Tensor other) {
    Tensor result = isMatrix && other.isMatrix ? matrix(buffer.device(), type(), rows, other.columns)
                                               : vector(buffer.device(), type(), isMatrix ? rows : other.columns);
    return result.made((frame, out) -> Call.ARRAY_PRODUCT.run(0, out, lay(frame), other.lay(frame), 0, 0, 0));
  }

  /** The x of {@code this x = b}. It and the next three may fail with the status SINGULAR. */
  public Tensor solve(Tensor b) {
    return b.like(b.type()).made((frame, out) -> Call.ARRAY_SOLVE.run(0, out, lay(frame), b.lay(frame)));
  }

  public Tensor inverse() {
    return like(type()).made((frame, out) -> Call.ARRAY_INVERSE.run(0, out, lay(frame)));
  }

  /** The lower factor. */
  public Tensor cholesky() {
    return like(type()).made((frame, out) -> Call.ARRAY_CHOLESKY.run(0, out, lay(frame)));
  }

  public Lu lu() {
    Tensor pivots = vector(buffer.device(), Type.I64, Math.min(rows, columns));
    return new Lu(like(type()).made((frame, out) -> Call.ARRAY_LU.run(0, out, pivots.lay(frame), lay(frame))), pivots);
  }

  public Determinant determinant() {
    try (Frame frame = Frame.open()) {
      Block found = frame.struct(32);
      Call.ARRAY_DETERMINANT.run(0, lay(frame), found.address);
      return new Determinant(found.getDouble(8), found.getDouble(16), found.getDouble(24), found.getInt(4) != 0);
    }
  }

  @Override
  public void close() {
    buffer.close();
  }

  private long lay(Frame frame) {
    return frame.struct(64)
        .putInt(isMatrix ? 2 : 1)
        .putInt(type().ordinal())
        .putInt(0)
        .putLong(frame.use(buffer))
        .putLong(0)
        .putLong(rows)
        .putLong(columns)
        .address;
  }

  private static long scalar(Frame frame, Number value) {
    boolean isWhole = value instanceof Long || value instanceof Integer || value instanceof Short
        || value instanceof Byte || (value instanceof java.math.BigInteger big && big.bitLength() < 64);
    Block scalar = frame.struct(64).putInt(0).putInt(isWhole ? Type.ANY_INTEGER : Type.ANY_REAL);
    scalar.put(56, isWhole ? value.longValue() : Double.doubleToRawLongBits(value.doubleValue()), 8);
    return scalar.address;
  }

  private Tensor like(Type type) {
    return new Tensor(buffer.device(), type, isMatrix, rows, columns);
  }

  private Tensor resultOf(Binary operation) {
    return like(operation.compareTo(Binary.EQUAL) >= 0 ? Type.I32 : type());
  }

  private Tensor changed(Operation operation) {
    try (Frame frame = Frame.open()) {
      operation.run(frame, lay(frame));
      return this;
    }
  }

  private Tensor made(Operation operation) {
    try {
      return changed(operation);
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  private Number number(Operation operation) {
    buffer.device().await(null);
    try (Frame frame = Frame.open()) {
      Block found = frame.struct(64);
      operation.run(frame, found.address);
      Type type = Type.values()[found.getInt(8)];
      if (type.isReal()) return type == Type.F32 ? Float.intBitsToFloat(found.getInt(56)) : found.getDouble(56);
      return type == Type.I32 ? found.getInt(56) : found.getLong(56);
    }
  }

  private Tensor reduce(Reduction operation, int extent, long count) {
    Type type = type();
    if (operation == Reduction.MIN_POSITION || operation == Reduction.MAX_POSITION) {
      type = Type.I64;
    } else if (!type.isReal() && operation != Reduction.MIN && operation != Reduction.MAX) {
      type = operation == Reduction.SUM ? Type.I64 : buffer.device().defaultReal();
    }
    return vector(buffer.device(), type, count)
        .made((frame, out) -> Call.ARRAY_REDUCE.run(0, FIRST_REDUCTION + operation.ordinal(), extent, out, lay(frame)));
  }

  private void transfer(Call function, HostData host) {
    Type type = host.type() == Type.UNKNOWN ? type() : host.type();
    if (host.size() != rows * columns * type.size())
      throw GpushimException.invalid(
          "the tensor has " + rows * columns + " elements, and the host data " + host.size() + " bytes of " + type);
    changed((frame, self)
                -> host.transfer(frame, Long.MAX_VALUE, function == Call.ARRAY_READ,
                    (address, at, size) -> function.run(0, self, address, type.ordinal(), 0)));
  }
}
