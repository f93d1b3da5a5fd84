package gpushim;

/** A failure. The message says what failed, on which device, and what to do about it. */
public final class GpushimException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Status status;
  private final int driverCode;

  GpushimException(Status status, String message, int driverCode) {
    super(message);
    this.status = status;
    this.driverCode = driverCode;
  }

  static GpushimException invalid(String message) {
    return new GpushimException(Status.INVALID_ARGUMENT, message, 0);
  }

  public Status status() {
    return status;
  }

  /** The driver's own code, or 0. */
  public int driverCode() {
    return driverCode;
  }
}
