package gpushim;

/** The type of a parameter, or of what a buffer or a tensor holds. gpushim.h explains each. */
public enum Type {
  UNKNOWN(Byte.BYTES),
  I8(Byte.BYTES),
  I16(Short.BYTES),
  I32(Integer.BYTES),
  I64(Long.BYTES),
  U8(Byte.BYTES),
  U16(Short.BYTES),
  U32(Integer.BYTES),
  U64(Long.BYTES),
  F16(Short.BYTES),
  F32(Float.BYTES),
  F64(Double.BYTES),
  BYTES(Byte.BYTES),
  BUFFER(Long.BYTES),
  LOCAL(Long.BYTES),
  NATIVE(Long.BYTES),
  /** For elements only: a byte that is 0 or 1. A kernel takes a pointer to uchar, char or bool. */
  BOOL(Byte.BYTES),
  /** For arguments only. The parameter of an image or a sampler is NATIVE. */
  IMAGE(Long.BYTES),
  SAMPLER(Long.BYTES);

  final int code = Header.constant(name());
  private final int size;

  Type(int size) {
    this.size = size;
  }

  static Type of(long code) {
    return Header.decode(values(), type -> type.code, code);
  }

  /** The size of one element, in bytes. */
  public int size() {
    return size;
  }

  /** Whether memory of this type can hold the other's data. Java has no half, so F16 travels as short or char. */
  boolean fits(Type other) {
    return this == UNKNOWN || other == UNKNOWN || (size == other.size && (isReal() == other.isReal() || this == F16));
  }

  boolean isReal() {
    return this == F16 || this == F32 || this == F64;
  }

  boolean isUnsigned() {
    return this == U8 || this == U16 || this == U32 || this == U64;
  }

  boolean isNumber() {
    return isReal() || isUnsigned() || this == I8 || this == I16 || this == I32 || this == I64;
  }
}
