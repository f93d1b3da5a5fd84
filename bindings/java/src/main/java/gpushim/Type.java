package gpushim;

/** The type of a parameter, or of what a buffer holds. The order is that of gpushim.h. */
public enum Type {
  UNKNOWN(1),
  I8(1),
  I16(2),
  I32(4),
  I64(8),
  U8(1),
  U16(2),
  U32(4),
  U64(8),
  F16(2),
  F32(4),
  F64(8),
  BYTES(1),
  BUFFER(8),
  LOCAL(8),
  NATIVE(8);

  static final int ANY_INTEGER = 16, ANY_REAL = 17;

  private final int size;

  Type(int size) {
    this.size = size;
  }

  /** The bytes of one element. */
  public int size() {
    return size;
  }

  boolean isReal() {
    return this == F16 || this == F32 || this == F64;
  }
}
