package gpushim;

/** A box of an image's pixels: where it starts, and its size. */
public record Region(long x, long y, long z, long width, long height, long depth) {
  public Region {
    if ((x | y | z | width | height | depth) < 0)
      throw GpushimException.invalid("a region's origin and size cannot be negative");
  }

  /** A rectangle of a 2-D image. */
  public static Region of(long x, long y, long width, long height) {
    return new Region(x, y, 0, width, height, 1);
  }
}
