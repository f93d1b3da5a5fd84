package gpushim;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** Packs the arguments of one call of {@code gpushim_call}, and makes it. */
final class PackedCall {
  private static final int OBJECT_SIZE = 64, RETURNS_POINTER = 1;

  private final Kernel kernel;
  private final List<Signature.Parameter> parameters;
  private final List<Argument> arguments = new ArrayList<>();
  private final List<Object> objects = new ArrayList<>();
  private int resultPosition = -1;

  PackedCall(Kernel kernel, Object[] values) {
    this.kernel = kernel;
    parameters = kernel.signature().parameters();
    for (Object value : values) arguments.add(Argument.of(value));
  }

  /** Fills {@code result}, an array, with what the kernel stores through its last pointer. */
  <T> T into(T result, Range range) {
    HostData host = HostData.of(result);
    leaveResultsPlace(Argument.out(result));
    try (Frame frame = Frame.open()) {
      host.transfer(frame, Long.MAX_VALUE, true, (address, at, size) -> run(frame, range, 0, address, size));
    }
    return result;
  }

  /** The array that the pointer which the kernel stores points to, or a copy of its end if it points inside. */
  Object arrayPointedTo(Class<?> type, Range range) {
    leaveResultsPlace(Argument.of(null));
    try (Frame frame = Frame.open()) {
      Block reference = frame.block(16);
      run(frame, range, RETURNS_POINTER, reference.address, 16);
      if (reference.getLong(0) < 0) return null;
      Object array = objects.get((int) reference.getLong(0));
      long offset = reference.getLong(8);
      if (!type.isInstance(array) || offset % HostData.of(array).type().size() != 0)
        throw GpushimException.invalid(
            kernel.signature().name() + " returned a pointer to no element of a " + type.getSimpleName());
      if (offset == 0) return array;
      int first = (int) (offset / HostData.of(array).type().size()), length = Array.getLength(array) - first;
      Object rest = Array.newInstance(type.getComponentType(), length);
      System.arraycopy(array, first, rest, 0, length);
      return rest;
    }
  }

  void run(Range range) {
    try (Frame frame = Frame.open()) {
      run(frame, range, 0, 0, 0);
    }
  }

  private void leaveResultsPlace(Argument result) {
    // Compiled code does not tell a pointer from another 64-bit word.
    for (int position = 0; position < parameters.size(); ++position) {
      Signature.Parameter one = parameters.get(position);
      boolean isWord = !kernel.isOpenClC() && one.size() == 8 && (one.type() == Type.U64 || one.type() == Type.UNKNOWN);
      if (one.type() == Type.BUFFER || isWord) resultPosition = position;
    }
    if (resultPosition < 0)
      throw GpushimException.invalid(kernel.signature().name() + " has no pointer to return a result through");
    arguments.add(Math.min(resultPosition, arguments.size()), result);
  }

  private void run(Frame frame, Range range, int flags, long result, long resultSize) {
    long handle = frame.use(kernel);
    Block typed = frame.block(Argument.SIZE * arguments.size());
    for (Argument argument : arguments) argument.lay(frame, typed);
    Call.ARGUMENTS_CHECK.run(handle, typed.address, arguments.size());

    int size = parameters.stream().mapToInt(one -> (int) (one.offset() + one.size())).max().orElse(0);
    Block packed = frame.block(size), listed = frame.block(OBJECT_SIZE * parameters.size());
    Object[] arrays = new Object[parameters.size()];
    for (int position = 0; position < parameters.size(); ++position) {
      Signature.Parameter parameter = parameters.get(position);
      Argument argument = arguments.get(position);
      if (position == resultPosition) continue;
      if (argument.object instanceof Buffer buffer) {
        add(listed, buffer, 0, parameter, buffer.address(), 0, 0);
      } else if (argument.object instanceof HostData host) {
        arrays[objects.size()] = host.isArray() ? host.owner() : null;
        int access = parameter.readOnly() ? Argument.READ : (int) argument.word;
        if (host.readOnly() && access != Argument.READ)
          throw GpushimException.invalid(kernel.signature().name() + ": argument " + position
              + " is a read-only buffer, and the kernel may write to `" + parameter.name()
              + "`: if it only reads, pass Argument.in(buffer)");
        add(listed, host.owner(), access, parameter, 0, host.address(), host.size());
      } else if (argument.object instanceof byte[] bytes) {
        packed.put((int) parameter.offset(), bytes);
      } else {
        packed.put((int) parameter.offset(), argument.word, (int) parameter.size());
      }
    }
    Block call = frame.struct(80).putInt(flags).putLong(handle).putLong(0).putLong(range.lay(frame));
    call.putLong(packed.address)
        .putLong(size)
        .putLong(listed.address)
        .putLong(objects.size())
        .putLong(result)
        .putLong(resultSize);
    Call.check(Native.callPacked(call.address, arrays));
    Reference.reachabilityFence(objects);
  }

  private void add(
      Block listed, Object owner, int access, Signature.Parameter parameter, long buffer, long data, long size) {
    objects.add(owner);
    listed.putInt(OBJECT_SIZE).putInt(access).putLong(parameter.offset()).putLong(buffer).putLong(data).putLong(size);
    listed.putLong(0).putLong(0).putLong(0); // an array's callbacks, which bridge.cpp sets
  }
}
