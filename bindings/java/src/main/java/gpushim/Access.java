package gpushim;

/** What kernels may do with an image, or the host with a mapping. */
public enum Access {
  READ_ONLY(Argument.READ),
  WRITE_ONLY(Argument.WRITE),
  READ_WRITE(Argument.READ | Argument.WRITE);

  final int code;

  Access(int code) {
    this.code = code;
  }
}
