package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;
import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** One synchronous kernel call: packs the arguments for {@code gpushim_call}, and runs it. */
final class PackedCall {
  private static final int RETURNS_POINTER = Header.constant("CALL_RETURNS_POINTER");
  private static final Struct CALL = Header.sizedStruct("gpushim_packed_call");
  private static final Field FLAGS = CALL.field("flags"), KERNEL = CALL.field("kernel"), RANGE = CALL.field("range"),
                             PARAMETERS = CALL.field("parameters"), PARAMETERS_SIZE = CALL.field("parameters_size"),
                             OBJECTS = CALL.field("objects"), OBJECT_COUNT = CALL.field("object_count"),
                             RESULT = CALL.field("result"), RESULT_SIZE = CALL.field("result_size");
  private static final Struct OBJECT = Header.sizedStruct("gpushim_object");
  private static final Field ACCESS = OBJECT.field("access"), OFFSET = OBJECT.field("offset"),
                             BUFFER = OBJECT.field("buffer"), MEMORY = OBJECT.field("memory"),
                             SIZE = OBJECT.field("size");
  private static final Struct REFERENCE = Header.struct("gpushim_reference");
  private static final Field POINTED_OBJECT = REFERENCE.field("object"), POINTED_OFFSET = REFERENCE.field("offset");

  private final Kernel kernel;
  private final Object[] values;
  private final List<Signature.Parameter> parameters;
  private final List<Argument> arguments = new ArrayList<>();
  private final List<Object> objects = new ArrayList<>(); // each is a Buffer or HostData
  private int resultPosition = -1;

  PackedCall(Kernel kernel, Object[] values) {
    this.kernel = kernel;
    this.values = values;
    parameters = kernel.signature().parameters();
  }

  /** Fills {@code result}, an array, with what the kernel stores through its last pointer. */
  <T> T into(T result, Range range) {
    HostData host = HostData.of(result);
    listArguments(Argument.out(result));
    try (CallFrame frame = CallFrame.open()) {
      host.transfer(frame, Long.MAX_VALUE, true, (address, at, size) -> run(frame, range, 0, address, size));
    }
    return result;
  }

  /**
   * Returns the array that the kernel stores a pointer to. If the pointer or the argument covers only part of the
   * array, it returns a copy of the elements from the pointer to the argument's end.
   */
  Object arrayPointedTo(Class<?> type, Range range) {
    listArguments(Argument.of(null));
    try (CallFrame frame = CallFrame.open()) {
      NativeBlock reference = frame.struct(REFERENCE);
      run(frame, range, RETURNS_POINTER, reference.address, REFERENCE.size());
      int index = (int) reference.get(POINTED_OBJECT);
      if (index < 0) return null;
      long offset = reference.get(POINTED_OFFSET);
      if (objects.get(index) instanceof HostData host && type.isInstance(host.owner())
          && offset % host.type().size() == 0)
        return elementsFrom(host, offset);
      throw GpushimException.invalid(
          kernel.signature().name() + " returned a pointer that is not to an element of a " + type.getSimpleName());
    }
  }

  void run(Range range) {
    listArguments(null);
    try (CallFrame frame = CallFrame.open()) {
      run(frame, range, 0, 0, 0);
    }
  }

  private static Object elementsFrom(HostData host, long offset) {
    int first = (int) ((host.start() + offset) / host.type().size());
    int length = (int) ((host.size() - offset) / host.type().size());
    if (length == Array.getLength(host.owner())) return host.owner();
    Object rest = Array.newInstance(host.owner().getClass().getComponentType(), length);
    System.arraycopy(host.owner(), first, rest, 0, length);
    return rest;
  }

  /** {@code result}, unless it is null, takes the place of the last pointer. */
  private void listArguments(Argument result) {
    if (result != null) resultPosition = lastPointer();
    for (int index = 0; index < values.length; ++index) {
      int position = result != null && index >= resultPosition ? index + 1 : index;
      if (values[index] instanceof Image || values[index] instanceof Sampler)
        throw GpushimException.invalid("argument " + position + " is an image or a sampler, which only launch() takes");
      arguments.add(Argument.of(values[index], parameters, position));
    }
    if (result != null) arguments.add(Math.min(resultPosition, arguments.size()), result);
  }

  private int lastPointer() {
    for (int position = parameters.size() - 1; position >= 0; --position) {
      Signature.Parameter one = parameters.get(position);
      // Compiled code does not tell a pointer from another 64-bit word. Its types are such as ".u64", or have no name.
      boolean isCompiled = one.typeName().isEmpty() || one.typeName().startsWith(".");
      boolean isWord = isCompiled && one.size() == Long.BYTES && (one.type() == Type.U64 || one.type() == Type.UNKNOWN);
      if (one.type() == Type.BUFFER || isWord) return position;
    }
    throw GpushimException.invalid(kernel.signature().name() + " has no pointer to return a result through");
  }

  private void run(CallFrame frame, Range range, int flags, long result, long resultSize) {
    long handle = frame.use(kernel);
    checkArguments(frame, handle);

    int size = parameters.stream().mapToInt(one -> (int) (one.offset() + one.size())).max().orElse(0);
    NativeBlock packed = frame.block(size), structs = frame.structs(OBJECT, parameters.size());
    StagedArrays staged = new StagedArrays(frame, arraySlices());
    Object[] arrays = new Object[parameters.size()];
    // A pointer argument becomes an object, whose address the library fills in. A value is packed at its offset.
    for (int position = 0; position < parameters.size(); ++position) {
      Signature.Parameter parameter = parameters.get(position);
      Argument argument = arguments.get(position);
      if (position == resultPosition) continue;
      if (argument.object instanceof Buffer buffer) {
        addObject(structs, buffer, parameter).put(BUFFER, buffer.address());
      } else if (argument.object instanceof HostData host) {
        int access = accessTo(host, position);
        boolean isStaged = staged.has(host);
        if (isStaged && (access & Argument.WRITE) != 0) staged.markWritten(host);
        if (!isStaged && host.isArray()) arrays[objects.size()] = host.owner();
        long memory = isStaged ? staged.addressOf(host) : host.start();
        addObject(structs, host, parameter).put(ACCESS, access).put(MEMORY, memory).put(SIZE, host.size());
      } else if (argument.object instanceof byte[] bytes) {
        packed.putBytes((int) parameter.offset(), bytes);
      } else {
        packed.putLowBytes((int) parameter.offset(), argument.word, (int) parameter.size());
      }
    }
    NativeBlock call = frame.struct(CALL).put(FLAGS, flags).put(KERNEL, handle).put(RANGE, range.marshal(frame));
    call.put(PARAMETERS, packed.address).put(PARAMETERS_SIZE, size);
    call.put(OBJECTS, structs.address).put(OBJECT_COUNT, objects.size());
    call.put(RESULT, result).put(RESULT_SIZE, resultSize);
    NativeFunction.check(Native.callPacked(call.address, arrays));
    staged.copyBack();
    Reference.reachabilityFence(objects);
  }

  /** Packed parameters are plain bytes, so the library checks the arguments' types in a separate call. */
  private void checkArguments(CallFrame frame, long handle) {
    NativeBlock typed = Argument.list(frame, arguments.size());
    for (int position = 0; position < arguments.size(); ++position)
      arguments.get(position).marshal(frame, typed, position);
    NativeFunction.ARGUMENTS_CHECK.run(handle, typed.address, arguments.size());
  }

  private List<HostData> arraySlices() {
    List<HostData> slices = new ArrayList<>();
    for (int position = 0; position < arguments.size(); ++position) {
      if (position != resultPosition && arguments.get(position).object instanceof HostData host && host.isArray())
        slices.add(host);
    }
    return slices;
  }

  private int accessTo(HostData host, int position) {
    Signature.Parameter parameter = parameters.get(position);
    int access = parameter.readOnly() ? Argument.READ : (int) arguments.get(position).word;
    if (host.readOnly() && access != Argument.READ)
      throw GpushimException.invalid(kernel.signature().name() + ": argument " + position
          + " is a read-only buffer, and the kernel may write to `" + parameter.name()
          + "`: if it only reads, pass Argument.in(buffer)");
    return access;
  }

  private NativeBlock addObject(NativeBlock structs, Object object, Signature.Parameter parameter) {
    NativeBlock added = structs.element(OBJECT, objects.size()).put(OFFSET, parameter.offset());
    objects.add(object);
    return added;
  }
}
