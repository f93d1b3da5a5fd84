package gpushim;

import java.lang.ref.Reference;

/** The host's end of a rectangular copy. It checks the bounds, stages a Java array, and pads three channels to four. */
final class HostRows {
  interface Transfer {
    void run(long address, long rowPitch, long slicePitch);
  }

  private interface RowAction {
    void run(long row, long offset);
  }

  private final HostData data;
  private final Region size;
  private final ImageSpec image; // null if the other end is a buffer
  private final long pixelBytes, rowBytes, rowPitch, slicePitch, span;

  HostRows(HostData data, long givenRowPitch, long givenSlicePitch, Region size, ImageSpec image) {
    this.data = data;
    this.size = size;
    this.image = image;
    pixelBytes = image == null ? 1 : (long) image.order().channels() * image.channel().type().size();
    try {
      rowBytes = Math.multiplyExact(size.width(), pixelBytes);
      rowPitch = givenRowPitch != 0 ? givenRowPitch : rowBytes;
      long sliceBytes = Math.multiplyExact(rowPitch, size.height());
      slicePitch = givenSlicePitch != 0 ? givenSlicePitch : sliceBytes;
      if (rowPitch < rowBytes || slicePitch < sliceBytes)
        throw GpushimException.invalid("the pitches " + rowPitch + " and " + slicePitch + " are less than a row of "
            + rowBytes + " bytes, or a slice of " + sliceBytes);
      span = Math.addExact(Math.multiplyExact(slicePitch, size.depth() - 1), sliceBytes - rowPitch + rowBytes);
    } catch (ArithmeticException overflow) {
      throw GpushimException.invalid("the size of the copy in bytes does not fit in 64 bits");
    }
    if (!isEmpty() && span > data.size())
      throw GpushimException.invalid("the copy spans " + span + " bytes, and the host data has " + data.size());
  }

  /** An array is staged, so that it is never pinned while the library waits. Only its rows are copied back. */
  void transfer(CallFrame frame, boolean toHost, Transfer transfer) {
    if (isEmpty()) return;
    long memory = data.isArray() ? frame.allocate(span) : data.start();
    if (data.isArray() && !toHost) data.copyTo(memory, 0, span);
    if (image != null && image.order().channels() != image.order().storedChannels()) {
      transferPadded(frame, memory, toHost, transfer);
    } else {
      transfer.run(memory, rowPitch, slicePitch);
    }
    if (data.isArray() && toHost) forEachRow((row, offset) -> data.copyFrom(memory + offset, offset, rowBytes));
    Reference.reachabilityFence(data.owner());
  }

  private void transferPadded(CallFrame frame, long memory, boolean toHost, Transfer transfer) {
    long stored = pixelBytes / 3 * 4, storedRow = stored * size.width(), alpha = image.channel().opaqueBits();
    long padded = frame.allocate(storedRow * size.height() * size.depth());
    NativeFunction copy = NativeFunction.COPY_COLORS;
    if (!toHost)
      forEachRow(
          (row, at) -> copy.invoke(padded + row * storedRow, stored, memory + at, pixelBytes, size.width(), alpha));
    transfer.run(padded, 0, 0);
    if (toHost)
      forEachRow((row, at) -> copy.invoke(memory + at, pixelBytes, padded + row * storedRow, stored, size.width(), 0));
  }

  private boolean isEmpty() {
    return size.width() == 0 || size.height() == 0 || size.depth() == 0;
  }

  private void forEachRow(RowAction action) {
    for (long row = 0; row < size.height() * size.depth(); ++row)
      action.run(row, row / size.height() * slicePitch + row % size.height() * rowPitch);
  }
}
